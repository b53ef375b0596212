// The reports on the CUDA work that was launched inside NVTX ranges.
#include <fmt/format.h>

#include "analysis/calls/groups.h"
#include "model/capture.h"
#include "reports/compute/kernel_names.h"
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Row range_cells(const Capture& capture, NameId range) {
  if (range == no_name) return {"", ""};
  return {printed_name(capture.names[range]), style_of(capture.names[range])};
}

Table range_kernel_table(const Analysis& analysis, const ReportArguments& arguments) {
  struct Group {
    std::vector<Nanoseconds> times;
    std::uint64_t ranges = 0;
  };
  std::map<std::tuple<NameId, ThreadId, WorkLabel>, Group> groups;
  // By the number of each open range, the groups that it has been counted in.
  std::map<std::uint64_t, std::set<const Group*>> counted_in;
  const Selection& selection = analysis.selection;
  for_each_launch(
      analysis.reader, selection, {.kernels = true, .needs_ranges = true, .matches_ranges = true},
      [&](const GpuOperation& work, const RangesAround& around) {
        const Span& kernel = work.span;
        const WorkLabel label = label_of(analysis, work, around, arguments);
        if (around.empty() && selection.keeps(kernel.name))
          groups[{no_name, work.anchor().thread, label}].times.push_back(kernel.duration);
        for (const OpenRange* range : around) {
          if (!selection.keeps(kernel.name) && !selection.keeps(range->span.name)) continue;
          Group& group = groups[{range->span.name, work.anchor().thread, label}];
          group.times.push_back(kernel.duration);
          group.ranges += counted_in[range->number].insert(&group).second ? 1 : 0;
        }
      },
      [&](const OpenRange& range) { counted_in.erase(range.number); });

  std::vector<Row> rows;
  for (auto& [key, group] : groups) {
    const auto& [range, thread_id, label] = key;
    const Thread& thread = analysis.capture.threads[thread_id];
    const DurationStats stats = stats_of(std::move(group.times));
    rows.push_back(joined(range_cells(analysis.capture, range),
                          joined<Cell>({thread.pid, thread.tid, to_cell(group.ranges), to_cell(stats.moments.count()),
                                        to_cell(stats.moments.total())},
                                       statistic_cells(stats)),
                          {text_of(analysis, label)}));
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) {
    const auto number = [&row](std::size_t column) { return std::get<std::int64_t>(row[column]); };
    return std::tuple(std::string_view(std::get<std::string>(row[0])), number(2), number(3), -number(6));
  });
  using enum Quantity;
  return {joined<Column>({{"NVTX Range", text},
                          {"Style", text},
                          {"PID", id},
                          {"TID", id},
                          {"NVTX Inst", count},
                          {"Kern Inst", count},
                          {"Total Time", time}},
                         statistic_columns(), {{"Kernel Name", text}}),
          rows_from(std::move(rows))};
}

/// From the first start to the last end of the work that was launched in a range.
struct Projection {
  OpenRange range;
  Nanoseconds start = Nanoseconds::max();
  Nanoseconds end = Nanoseconds::min();
  std::uint64_t operations = 0;
};

void for_each_projection(const Analysis& analysis, const std::function<void(const Projection&)>& visit) {
  std::map<std::uint64_t, Projection> open;
  for_each_launch(
      analysis.reader, analysis.selection,
      {.kernels = true, .memory = true, .needs_ranges = true, .matches_ranges = true},
      [&](const GpuOperation& work, const RangesAround& around) {
        const Span& span = work.span;
        for (const OpenRange* range : around) {
          Projection& projection = open[range->number];
          projection.start = std::min(projection.start, span.start);
          projection.end = std::max(projection.end, span.end());
          ++projection.operations;
        }
      },
      [&](const OpenRange& range) {
        auto entry = open.extract(range.number);
        if (entry.empty() || !analysis.selection.keeps(range.span.name)) return;
        entry.mapped().range = range;
        visit(entry.mapped());
      });
}

Table projection_sum(const Analysis& analysis) {
  struct Group {
    std::vector<Nanoseconds> times;
    Nanoseconds in_ranges{};
    std::uint64_t operations = 0, levels = 0, children = 0;
  };
  std::map<NameId, Group> groups;
  for_each_projection(analysis, [&](const Projection& projection) {
    Group& group = groups[projection.range.span.name];
    group.times.push_back(projection.end - projection.start);
    group.in_ranges += projection.range.span.duration;
    group.operations += projection.operations;
    group.levels += projection.range.path.size();
    group.children += projection.range.children;
  });
  std::vector<Row> rows;
  for (auto& [name, group] : groups) {
    const DurationStats stats = stats_of(std::move(group.times));
    const auto mean = [&](std::uint64_t sum) {
      return Fraction{static_cast<std::int64_t>(sum), static_cast<std::int64_t>(stats.moments.count())};
    };
    rows.push_back(
        joined(joined<Cell>(range_cells(analysis.capture, name),
                            {to_cell(stats.moments.total()), to_cell(group.in_ranges), to_cell(stats.moments.count())}),
               statistic_cells(stats),
               {to_cell(group.operations), mean(group.operations), mean(group.levels), mean(group.children)}));
  }
  sort_by_largest(rows, 2);
  using enum Quantity;
  return {joined<Column>({{"Range", text},
                          {"Style", text},
                          {"Total Proj Time", time},
                          {"Total Range Time", time},
                          {"Range Instances", count}},
                         statistic_columns("Proj "),
                         {{"Total GPU Ops", count},
                          {"Avg GPU Ops", mean_count},
                          {"Avg Range Lvl", mean_count},
                          {"Avg Num Child", mean_count}}),
          rows_from(std::move(rows))};
}

Table projection_trace(const Analysis& analysis) {
  std::vector<Projection> all;
  for_each_projection(analysis, [&all](const Projection& projection) { all.push_back(projection); });
  std::ranges::sort(all, {},
                    [](const Projection& each) { return std::tuple(each.start, -each.end, each.range.number); });
  using enum Quantity;
  return {.columns = {{"Name", text},
                      {"Projected Start", time},
                      {"Projected Duration", time},
                      {"Orig Start", time},
                      {"Orig Duration", time},
                      {"Style", text},
                      {"PID", id},
                      {"TID", id},
                      {"NumGPUOps", count},
                      {"Lvl", count},
                      {"NumChild", count},
                      {"RangeId", id},
                      {"ParentId", id},
                      {"RangeStack", text}},
          .next_row =
              [&analysis, all = std::move(all), next = std::size_t{0}](Row& row) mutable {
                if (next == all.size()) return false;
                const auto& [range, start, end, operations] = all[next++];
                const Name& name = analysis.capture.names[range.span.name];
                const Thread& thread = analysis.capture.threads[range.span.thread];
                row = {printed_name(name),
                       to_cell(start + analysis.origin),
                       to_cell(end - start),
                       to_cell(range.span.start + analysis.origin),
                       to_cell(range.span.duration),
                       style_of(name),
                       thread.pid,
                       thread.tid,
                       to_cell(operations),
                       to_cell(range.path.size()),
                       to_cell(range.children),
                       to_cell(range.number),
                       range.path.empty() ? Cell() : to_cell(range.path.back()),
                       fmt::format(":{}", fmt::join(joined(range.path, {range.number}), ":"))};
                return true;
              },
          .notes = {"ParentId is n/a for a range that is inside no other."}};
}

std::string why_no_projections(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  if (!has_any(capture, category::cuda_kernel) && !has_any(capture, category::cuda_memory))
    return why_none_of<category::cuda_kernel>(analysis);
  if (!analysis.filter.as_typed.empty() || !capture.has_traced("nvtx")) return why_no_nvtx_ranges(analysis);
  return fmt::format("no projections in {}: no thread launched work on the GPU while it was in an NVTX range.",
                     capture.path);
}

}  // namespace

extern const Report nvtx_kern_sum{"nvtx_kern_sum",
                                  "NVTX Range Kernel Summary",
                                  Report::Kind::on_request,
                                  needs::arguments,
                                  range_kernel_table,
                                  why_none_of<category::cuda_kernel>,
                                  "A row for each NVTX range, thread and kernel. A kernel counts in every range around "
                                  "its launch, or under no name.\n"
                                  "NVTX Inst is how many ranges of that name launched it.",
                                  takes::spelling};

extern const Report nvtx_gpu_proj_sum{"nvtx_gpu_proj_sum",
                                      "NVTX GPU Projection Summary",
                                      Report::Kind::on_request,
                                      needs::arguments,
                                      projection_sum,
                                      why_no_projections,
                                      "The rows of nvtx_gpu_proj_trace, added up for each name."};

extern const Report nvtx_gpu_proj_trace{
    "nvtx_gpu_proj_trace",
    "NVTX GPU Projection Trace",
    Report::Kind::on_request,
    needs::arguments,
    projection_trace,
    why_no_projections,
    "A row for each NVTX range in which its thread launched kernels, copies or fills.\n"
    "The projection runs from the first one's start on the GPU to the last one's end."};

}  // namespace frametap::inline reports
