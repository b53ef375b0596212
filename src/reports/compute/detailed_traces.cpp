// The reports that have a row for each call, with the columns that nsys gives them.
#include "reports/compute/kernel_names.h"
#include "reports/report.h"
#include "reports/sorted_rows.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

constexpr std::int32_t class_of_vulkan_calls = 53;

/// Calls that have no arguments in the capture are listed without them.
template <class Describe>
RowSource detailed_calls(const Analysis& analysis, Api api, Describe describe) {
  SortedRows<CallArguments> rows;
  bool has_arguments = false;
  for_each_row<CallArguments>(analysis.reader, [&](const CallArguments& call) {
    if (analysis.capture.names[call.span.name].category.api != api) return;
    has_arguments = true;
    if (analysis.selection.keeps(call)) rows.add(call.span.start, call);
  });
  if (has_arguments) return std::move(rows).rows(describe);
  return [describe, api, calls = analysis.selection.in_order(analysis.reader, calls_of(api))](Row& row) mutable {
    const std::optional<Span> span = calls.next();
    if (span)
      row = describe(
          {.span = *span, .event_class = api == Api::vulkan ? OptionalInt32(class_of_vulkan_calls) : std::nullopt});
    return span.has_value();
  };
}

/// `middle` goes between the name and the correlation id.
Row detailed_row(const Analysis& analysis, const CallArguments& call, const Row& middle) {
  const Thread& thread = analysis.capture.threads[call.span.thread];
  return joined<Cell>({to_cell(call.span.start + analysis.origin), to_cell(call.span.duration),
                       analysis.capture.names[call.span.name].text},
                      middle, {to_cell(call.correlation), thread.pid, thread.tid, to_cell(call.priority), thread.name});
}

std::vector<Column> detailed_columns(const std::vector<Column>& middle) {
  using enum Quantity;
  return joined<Column>({{"Start", time}, {"Duration", time}, {"Name", text}}, middle,
                        {{"CorrID", id}, {"Pid", id}, {"Tid", id}, {"T-Pri", id}, {"Thread Name", text}});
}

Table cuda_trace(const Analysis& analysis) {
  return {.columns = detailed_columns({{"Result", Quantity::id}}),
          .next_row = detailed_calls(
              analysis, Api::cuda,
              [&analysis](const CallArguments& call) { return detailed_row(analysis, call, {to_cell(call.result)}); }),
          .notes = {note_on_missing_figures(analysis.capture)}};
}

Table vulkan_trace(const Analysis& analysis) {
  const auto describe = [&analysis](const CallArguments& call) {
    return detailed_row(analysis, call, {to_cell(call.event_class), to_cell(call.context)});
  };
  return {.columns = detailed_columns({{"Event Class", Quantity::id}, {"Context", Quantity::id}}),
          .next_row = detailed_calls(analysis, Api::vulkan, describe),
          .notes = {analysis.capture.is_imported() ? not_in_export
                                                   : "Context, CorrID and T-Pri are n/a: they are not recorded."}};
}

Table mpi_trace(const Analysis& analysis) {
  SortedRows<MpiCall> rows;
  for_each_row<MpiCall>(analysis.reader, [&](const MpiCall& call) {
    if (analysis.selection.keeps(call)) rows.add(call.span.start, call);
  });
  using enum Quantity;
  return {.columns = {{"Start", time},
                      {"End", time},
                      {"Duration", time},
                      {"Event", text},
                      {"Pid", id},
                      {"Tid", id},
                      {"Tag", id},
                      {"Rank", id},
                      {"PeerRank", id},
                      {"RootRank", id},
                      {"Size", megabytes},
                      {"CollSendSize", megabytes},
                      {"CollRecvSize", megabytes}},
          .next_row = std::move(rows).rows([&analysis](const MpiCall& call) {
            const Nanoseconds start = call.span.start + analysis.origin;
            const Thread& thread = analysis.capture.threads[call.span.thread];
            return Row{to_cell(start),
                       to_cell(start + call.span.duration),
                       to_cell(call.span.duration),
                       analysis.capture.names[call.span.name].text,
                       thread.pid,
                       thread.tid,
                       to_cell(call.tag),
                       to_cell(call.rank),
                       to_cell(call.peer),
                       to_cell(call.root),
                       to_cell(call.size),
                       to_cell(call.sent),
                       to_cell(call.received)};
          }),
          .notes = {"A figure is n/a for a call that has no such thing."}};
}

}  // namespace

extern const Report vulkan_api_trace{
    "vulkan_api_trace",
    "Vulkan API Trace",
    Report::Kind::on_request,
    needs::arguments,
    vulkan_trace,
    why_no_api_calls<Api::vulkan>,
    "A row for each Vulkan call, in order of start. Start counts from the launch of the app."};

extern const Report cuda_api_trace{
    "cuda_api_trace",
    "CUDA API Trace",
    Report::Kind::on_request,
    needs::arguments,
    cuda_trace,
    why_none_of<category::cuda>,
    "A row for each CUDA call, in order of start. CorrID is also that of the work which it launched."};

extern const Report mpi_event_trace{"mpi_event_trace",
                                    "MPI Event Trace",
                                    Report::Kind::on_request,
                                    needs::arguments,
                                    mpi_trace,
                                    why_none_of<calls_of(Api::mpi)>,
                                    "A row for each MPI call, in order of start."};

}  // namespace frametap::inline reports
