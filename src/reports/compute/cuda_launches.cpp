// The reports on each piece of CUDA's work, and on the way from a kernel's launch to its end.
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include "analysis/calls/groups.h"
#include "base/text.h"
#include "reports/compute/kernel_names.h"
#include "reports/report.h"
#include "reports/sorted_rows.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

struct LabelledWork {
  GpuOperation work;
  WorkLabel label;
};

/// nsys divides before it multiplies, and scripts compare with its figure. A copy of over a second would get 0.
Cell throughput_of(const GpuOperation& work) {
  const std::int64_t time = work.span.duration.count();
  if (!work.bytes || time == 0) return {};
  const double per_second =
      time <= 1'000'000'000 ? std::floor(1e9 / static_cast<double>(time)) : 1e9 / static_cast<double>(time);
  return static_cast<double>(*work.bytes) * per_second;
}

Row gpu_trace_row(const Analysis& analysis, const LabelledWork& item) {
  const GpuOperation& work = item.work;
  const auto text = [&](NameId name) { return name != no_name ? Cell(analysis.capture.names[name].text) : Cell(); };
  Row row = {to_cell(work.span.start + analysis.origin), to_cell(work.span.duration), to_cell(work.correlation)};
  for (const auto* sizes : {&work.grid, &work.block}) {
    for (const OptionalInt32 size : *sizes) row.push_back(to_cell(size));
  }
  return joined<Cell>(
      std::move(row),
      {to_cell(work.registers), to_cell(work.static_memory), to_cell(work.dynamic_memory), to_cell(work.bytes),
       throughput_of(work), text(work.source_kind), text(work.destination_kind), text(work.gpu_name),
       to_cell(work.context), work.green_context > 0 ? to_cell(work.green_context) : Cell(), to_cell(work.stream),
       text_of(analysis, item.label)});
}

Table gpu_trace(const Analysis& analysis, const ReportArguments& arguments) {
  SortedRows<LabelledWork> rows;
  for_each_launch(analysis.reader, analysis.selection,
                  {.kernels = true, .memory = true, .needs_ranges = arguments.has_range_name},
                  [&](const GpuOperation& work, const RangesAround& around) {
                    rows.add(work.span.start, {work, label_of(analysis, work, around, arguments)});
                  });
  using enum Quantity;
  return {
      .columns = {{"Start", time},        {"Duration", time},
                  {"CorrId", id},         {"GrdX", count},
                  {"GrdY", count},        {"GrdZ", count},
                  {"BlkX", count},        {"BlkY", count},
                  {"BlkZ", count},        {"Reg/Trd", count},
                  {"StcSMem", megabytes}, {"DymSMem", megabytes},
                  {"Bytes", megabytes},   {"Throughput", megabytes_a_second},
                  {"SrcMemKd", text},     {"DstMemKd", text},
                  {"Device", text},       {"Ctx", id},
                  {"GreenCtx", id},       {"Strm", id},
                  {"Name", text}},
      .next_row = std::move(rows).rows([&analysis](const LabelledWork& item) { return gpu_trace_row(analysis, item); }),
      .notes = {"A kernel has no bytes, a copy has no grid, and GreenCtx is n/a outside a green context."}};
}

/// From the start of a kernel's launch to its end.
struct Execution {
  Span call;
  Span kernel;

  /// Nothing if the kernel began before the call returned.
  [[nodiscard]] std::optional<Nanoseconds> queued() const {
    const Nanoseconds time = kernel.start - (call.start + call.duration);
    return time > Nanoseconds{} ? std::optional(time) : std::nullopt;
  }
  [[nodiscard]] Nanoseconds total() const {
    return std::max(call.duration, kernel.start + kernel.duration - call.start);
  }
};

/// Returns what must be said of the kernels whose launch is not in the capture.
template <class Visit>
std::vector<std::string> for_each_execution(const Analysis& analysis, const ReportArguments& arguments, Visit visit) {
  std::uint64_t orphans = 0;
  for_each_launch(
      analysis.reader, analysis.selection, {.kernels = true, .needs_ranges = arguments.has_range_name},
      [&](const GpuOperation& work, const RangesAround& around) {
        if (!work.has_launch()) return void(++orphans);
        visit(Execution{work.launch, work.span}, LabelledWork{work, label_of(analysis, work, around, arguments)});
      });
  if (orphans == 0) return {};
  return {fmt::format("The table leaves out {} whose launch is not in the capture.", counted(orphans, "kernel"))};
}

Table execution_trace(const Analysis& analysis, const ReportArguments& arguments) {
  struct Item {
    Execution execution;
    LabelledWork labelled;
  };
  SortedRows<Item> rows;
  std::vector<std::string> caveats =
      for_each_execution(analysis, arguments, [&](const Execution& execution, const LabelledWork& item) {
        rows.add(execution.call.start, {execution, item});
      });
  const auto describe = [&analysis](const Item& item) {
    const auto& [call, kernel] = item.execution;
    const GpuOperation& work = item.labelled.work;
    const Thread& thread = analysis.capture.threads[call.thread];
    return Row{to_cell(call.start + analysis.origin),
               to_cell(call.duration),
               item.execution.queued() ? to_cell(call.start + call.duration + analysis.origin) : Cell(),
               to_cell(item.execution.queued()),
               to_cell(kernel.start + analysis.origin),
               to_cell(kernel.duration),
               to_cell(item.execution.total()),
               thread.pid,
               thread.tid,
               to_cell(work.device),
               analysis.capture.names[call.name].text,
               dimensions(work.grid),
               dimensions(work.block),
               text_of(analysis, item.labelled.label)};
  };
  using enum Quantity;
  return {.columns = {{"API Start", time},
                      {"API Dur", time},
                      {"Queue Start", time},
                      {"Queue Dur", time},
                      {"Kernel Start", time},
                      {"Kernel Dur", time},
                      {"Total Dur", time},
                      {"PID", id},
                      {"TID", id},
                      {"DevId", id},
                      {"API Function", text},
                      {"GridXYZ", text},
                      {"BlockXYZ", text},
                      {"Kernel Name", text}},
          .next_row = std::move(rows).rows(describe),
          .notes = {"The queue is n/a for a kernel that began before its launch returned."},
          .caveats = std::move(caveats)};
}

Table execution_sum(const Analysis& analysis, const ReportArguments& arguments) {
  // Total, API, queue and kernel times.
  std::map<std::tuple<ThreadId, OptionalInt32, NameId, WorkLabel>, std::array<std::vector<Nanoseconds>, 4>> groups;
  std::vector<std::string> caveats =
      for_each_execution(analysis, arguments, [&](const Execution& one, const LabelledWork& item) {
        auto& [total, call, queue, kernel] = groups[{one.call.thread, item.work.device, one.call.name, item.label}];
        total.push_back(one.total()), call.push_back(one.call.duration), kernel.push_back(one.kernel.duration);
        if (const std::optional<Nanoseconds> time = one.queued()) queue.push_back(*time);
      });
  std::multimap<Nanoseconds, Row, std::greater<>> by_total;
  for (auto& [key, lists] : groups) {
    const auto& [thread_id, device, call, label] = key;
    const Thread& thread = analysis.capture.threads[thread_id];
    const Nanoseconds total = std::accumulate(lists[0].begin(), lists[0].end(), Nanoseconds{});
    Row row = {thread.pid, thread.tid, to_cell(device), to_cell(lists[0].size()), to_cell(lists[2].size())};
    for (std::vector<Nanoseconds>& times : lists) {
      const Row cells = times.empty() ? Row(5) : statistic_cells(stats_of(std::exchange(times, {})));
      row = joined(std::move(row), cells);
    }
    by_total.emplace(total,
                     joined<Cell>(std::move(row), {analysis.capture.names[call].text, text_of(analysis, label)}));
  }
  std::vector<Row> rows;
  rows.reserve(by_total.size());
  for (auto& [total, row] : by_total) rows.push_back(std::move(row));
  using enum Quantity;
  std::vector<Column> columns = {{"PID", id}, {"TID", id}, {"DevId", id}, {"Count", count}, {"QCount", count}};
  for (const char* prefix : {"T", "A", "Q", "K"}) columns = joined(std::move(columns), statistic_columns(prefix));
  return {.columns = joined<Column>(std::move(columns), {{"API Name", text}, {"Kernel Name", text}}),
          .next_row = rows_from(std::move(rows)),
          .notes = {"The queue's figures are n/a where every kernel began before its launch returned."},
          .caveats = std::move(caveats)};
}

}  // namespace

extern const Report cuda_gpu_trace{"cuda_gpu_trace",
                                   "CUDA GPU Trace",
                                   Report::Kind::on_request,
                                   needs::arguments,
                                   gpu_trace,
                                   why_none_of<category::cuda_kernel>,
                                   "A row for each kernel, copy and fill, in order of its start on the GPU.",
                                   takes::kernel_name};

extern const Report cuda_kern_exec_trace{
    "cuda_kern_exec_trace",
    "CUDA Kernel Launch & Exec Time Trace",
    Report::Kind::on_request,
    needs::arguments,
    execution_trace,
    why_none_of<category::cuda_kernel>,
    "A row for each kernel, in order of its launch. The queue runs from the call's return to the kernel's start.\n"
    "Total runs from the call's start until both have ended.",
    takes::kernel_name};

extern const Report cuda_kern_exec_sum{
    "cuda_kern_exec_sum",
    "CUDA Kernel Launch & Exec Time Summary",
    Report::Kind::on_request,
    needs::arguments,
    execution_sum,
    why_none_of<category::cuda_kernel>,
    "The rows of cuda_kern_exec_trace, added up for each thread, device, function and kernel.\n"
    "T is the total, A the call, Q the queue and K the kernel. Q covers only the QCount launches that queued.",
    takes::kernel_name};

}  // namespace frametap::inline reports
