// The summaries of CUDA's calls, kernels and memory operations.
#include "analysis/calls/groups.h"
#include "model/capture.h"
#include "reports/compute/kernel_names.h"
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

/// `first` are the cells before each name.
std::vector<Summed> named_rows(const Analysis& analysis, Category category, const Row& first) {
  return summed_by_name(analysis, {category},
                        [&](NameId, const Name& name) { return joined<Cell>(first, {name.text}); });
}

std::vector<Summed> kernel_rows(const Analysis& analysis, const ReportArguments& arguments, const Row& first) {
  if (arguments.spelling == ReportArguments::Spelling::demangled && !arguments.has_range_name)
    return named_rows(analysis, category::cuda_kernel, first);
  Groups<WorkLabel> by_label;
  for_each_launch(analysis.reader, analysis.selection, {.kernels = true, .needs_ranges = arguments.has_range_name},
                  [&](const GpuOperation& work, const RangesAround& around) {
                    by_label[label_of(analysis, work, around, arguments)].push_back(work.span.duration);
                  });
  // Ranges of two domains or styles may have one text.
  Groups<std::string> by_text;
  for (auto& [label, times] : by_label) {
    std::vector<Nanoseconds>& all = by_text[text_of(analysis, label)];
    all = joined(std::move(times), all);
  }
  std::vector<Summed> rows;
  rows.reserve(by_text.size());
  for (auto& [text, times] : by_text) rows.push_back({stats_of(std::move(times)), joined<Cell>(first, {text})});
  return rows;
}

Table kernel_table(const Analysis& analysis, const ReportArguments& arguments) {
  return stats_table(kernel_rows(analysis, arguments, {}), "Instances", {{"Name", Quantity::text}});
}

template <bool WithCalls>
Table operation_table(const Analysis& analysis, const ReportArguments& arguments) {
  return stats_table(joined(kernel_rows(analysis, arguments, {"CUDA_KERNEL"}),
                            named_rows(analysis, category::cuda_memory, {"MEMORY_OPER"}),
                            WithCalls ? named_rows(analysis, category::cuda, {"CUDA_API"}) : std::vector<Summed>()),
                     "Instances", {{"Category", Quantity::text}, {"Operation", Quantity::text}});
}

Table grid_table(const Analysis& analysis, const ReportArguments& arguments) {
  Groups<std::tuple<WorkLabel, std::array<OptionalInt32, 3>, std::array<OptionalInt32, 3>>> groups;
  for_each_launch(
      analysis.reader, analysis.selection, {.kernels = true, .needs_ranges = arguments.has_range_name},
      [&](const GpuOperation& work, const RangesAround& around) {
        groups[{label_of(analysis, work, around, arguments), work.grid, work.block}].push_back(work.span.duration);
      });
  std::vector<Summed> rows;
  rows.reserve(groups.size());
  for (auto& [key, times] : groups) {
    const auto& [label, grid, block] = key;
    rows.push_back({stats_of(std::move(times)), {dimensions(grid), dimensions(block), text_of(analysis, label)}});
  }
  Table table = stats_table(std::move(rows), "Instances",
                            {{"GridXYZ", Quantity::text}, {"BlockXYZ", Quantity::text}, {"Name", Quantity::text}});
  table.notes = {note_on_missing_figures(analysis.capture)};
  return table;
}

Table size_table(const Analysis& analysis) {
  // The statistics of times serve for bytes too.
  Groups<NameId> groups;
  std::map<NameId, std::int64_t> counts;
  if (has_any(analysis.capture, category::cuda_memory)) {
    for_each_launch(analysis.reader, analysis.selection, {.memory = true}, [&](const GpuOperation& work, auto&) {
      ++counts[work.span.name];
      if (const OptionalInt64 bytes = work.bytes) groups[work.span.name].emplace_back(*bytes);
    });
  }
  std::vector<Row> rows;
  for (const auto& [name, count] : counts) {
    Row& row = rows.emplace_back(Row{Cell(), count});
    if (std::ssize(groups[name]) == count) {
      const DurationStats stats = stats_of(std::move(groups[name]));
      row = joined<Cell>({to_cell(stats.moments.total()), count}, statistic_cells(stats));
    }
    row.resize(7);
    row.emplace_back(analysis.capture.names[name].text);
  }
  sort_by_largest(rows, 0);
  std::vector<Column> statistics = statistic_columns();
  for (Column& column : statistics) column.quantity = Quantity::megabytes;
  return {.columns = joined<Column>({{"Total", Quantity::megabytes}, {"Count", Quantity::count}}, statistics,
                                    {{"Operation", Quantity::text}}),
          .next_row = rows_from(std::move(rows)),
          .notes = {note_on_missing_figures(analysis.capture)}};
}

}  // namespace

extern const Report cuda_api_sum{
    "cuda_api_sum",
    "CUDA API Summary",
    Report::Kind::summary,
    needs::durations,
    +[](const Analysis& analysis) { return category_table(analysis, category::cuda, "Num Calls", "Name"); },
    why_none_of<category::cuda>,
    "A row for each function of CUDA's runtime and driver. It needs `profile -t +cuda`."};

extern const Report cuda_gpu_kern_sum{
    "cuda_gpu_kern_sum",
    "CUDA GPU Kernel Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    kernel_table,
    why_none_of<category::cuda_kernel>,
    "A row for each kernel, with its times on the GPU.\n"
    "base and mangled choose another spelling. nvtx-name puts the innermost range around the launch before it.",
    takes::kernel_name};

extern const Report cuda_gpu_kern_gb_sum{
    "cuda_gpu_kern_gb_sum",
    "CUDA GPU Kernel/Grid/Block Summary",
    Report::Kind::on_request,
    needs::arguments,
    grid_table,
    why_none_of<category::cuda_kernel>,
    "A row for each kernel and each size of grid and block that it was launched with.",
    takes::kernel_name};

extern const Report cuda_gpu_mem_time_sum{
    "cuda_gpu_mem_time_sum",
    "CUDA GPU MemOps Summary (by Time)",
    Report::Kind::summary,
    needs::gpu_durations,
    +[](const Analysis& analysis) { return category_table(analysis, category::cuda_memory, "Count", "Operation"); },
    why_none_of<category::cuda_memory>,
    "A row for each direction of copy, and one for fills, with their times on the GPU."};

extern const Report cuda_gpu_mem_size_sum{
    "cuda_gpu_mem_size_sum",
    "CUDA GPU MemOps Summary (by Size)",
    Report::Kind::summary,
    needs::nothing,
    size_table,
    why_none_of<category::cuda_memory>,
    "A row for each direction of copy, and one for fills, with their sizes. A megabyte is 1,000,000 bytes."};

extern const Report cuda_gpu_sum{"cuda_gpu_sum",
                                 "CUDA GPU Summary (Kernels/MemOps)",
                                 Report::Kind::on_request,
                                 needs::gpu_durations,
                                 operation_table<false>,
                                 why_none_of<category::cuda_kernel>,
                                 "The rows of cuda_gpu_kern_sum and cuda_gpu_mem_time_sum in one table.",
                                 takes::kernel_name};

extern const Report cuda_api_gpu_sum{
    "cuda_api_gpu_sum",
    "CUDA Summary (API/Kernels/MemOps)",
    Report::Kind::on_request,
    needs::durations | needs::gpu_durations,
    operation_table<true>,
    why_none_of<category::cuda>,
    "The rows of cuda_api_sum and cuda_gpu_sum in one table. Time (%) mixes the CPU's time with the GPU's.",
    takes::kernel_name};

}  // namespace frametap::inline reports
