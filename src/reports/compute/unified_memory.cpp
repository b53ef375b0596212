// The reports on CUDA's unified memory: its migrations and its page faults.
#include <fmt/format.h>

#include "analysis/gpu/launches.h"
#include "model/capture.h"
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

constexpr std::uint64_t default_rows = 10;
constexpr char faults_not_recorded[] =
    "nsys records page faults with --cuda-um-cpu-page-faults=true and --cuda-um-gpu-page-faults=true.";

std::vector<std::string> notes_on_faults(const Capture& capture) {
  if (capture.is_imported()) return {not_in_export, faults_not_recorded};
  return {"Page faults are n/a if CUPTI gave none, as on a GPU that does not count them."};
}

struct Traffic {
  std::int64_t to_device = 0;
  std::int64_t to_host = 0;
  Nanoseconds time{};
  std::int64_t cpu_faults = 0;
  std::int64_t gpu_faults = 0;
  bool has_bytes = true;
};

class UnifiedMemory {
 public:
  explicit UnifiedMemory(const Analysis& analysis) {
    for_each_launch(analysis.reader, analysis.selection, {.memory = true},
                    [this](const GpuOperation& work, auto&) { add(work); });
    for_each_row<PageFaults>(analysis.reader, [&](const PageFaults& faults) {
      (faults.is_on_gpu ? has_gpu_faults_ : has_cpu_faults_) = true;
      if (!analysis.selection.keeps(faults)) return;
      for (Traffic* traffic : {&all, &at(faults.address)})
        (faults.is_on_gpu ? traffic->gpu_faults : traffic->cpu_faults) += faults.count;
    });
  }

  [[nodiscard]] Row cells_of(const Traffic& traffic) const {
    const auto size = [&traffic](std::int64_t bytes) { return traffic.has_bytes ? Cell(bytes) : Cell(); };
    return {size(traffic.to_device), size(traffic.to_host), has_cpu_faults_ ? Cell(traffic.cpu_faults) : Cell(),
            has_gpu_faults_ ? Cell(traffic.gpu_faults) : Cell()};
  }

  Traffic all;
  std::map<std::optional<std::uint64_t>, Traffic> by_address;

 private:
  Traffic& at(OptionalInt64 address) {
    return by_address[address ? std::optional<std::uint64_t>(*address) : std::nullopt];
  }

  void add(const GpuOperation& work) {
    using enum GpuOperation::Migration;
    if (work.migration != to_device && work.migration != to_host) return;
    for (Traffic* traffic : {&all, &at(work.address)}) {
      (work.migration == to_device ? traffic->to_device : traffic->to_host) += work.bytes.value_or(0);
      traffic->time += work.span.duration;
      traffic->has_bytes = traffic->has_bytes && work.bytes;
    }
  }

  bool has_cpu_faults_ = false;
  bool has_gpu_faults_ = false;
};

Cell address_cell(std::optional<std::uint64_t> address) {
  return address ? Cell(fmt::format("0x{:X}", *address)) : Cell();
}

Table address_table(const Analysis& analysis, const ReportArguments& arguments) {
  const UnifiedMemory memory(analysis);
  std::vector<std::pair<std::optional<std::uint64_t>, Traffic>> listed(memory.by_address.begin(),
                                                                       memory.by_address.end());
  std::ranges::stable_sort(listed, std::greater(), [](const auto& entry) {
    return std::pair(entry.second.to_device + entry.second.to_host, entry.second.cpu_faults + entry.second.gpu_faults);
  });
  listed.resize(std::min<std::uint64_t>(listed.size(), arguments.rows.value_or(default_rows)));
  std::vector<Row> rows;
  for (const auto& [address, traffic] : listed) {
    Row& row = rows.emplace_back(memory.cells_of(traffic));
    row.insert(row.begin(), address_cell(address));
    row.push_back(traffic.has_bytes && traffic.time > Nanoseconds{}
                      ? Cell(static_cast<double>(traffic.to_device + traffic.to_host) / to_seconds(traffic.time))
                      : Cell());
  }
  using enum Quantity;
  return {.columns = {{"Virtual Address", text},
                      {"HtoD Migration Size", megabytes},
                      {"DtoH Migration Size", megabytes},
                      {"CPU Page Faults", count},
                      {"GPU Page Faults", count},
                      {"Migration Throughput", megabytes_a_second}},
          .next_row = rows_from(std::move(rows)),
          .notes = notes_on_faults(analysis.capture)};
}

Table traffic_total(const Analysis& analysis) {
  const UnifiedMemory memory(analysis);
  std::vector<Row> rows;
  if (!memory.by_address.empty()) {
    const auto lowest = memory.by_address.upper_bound(std::nullopt);
    Row& row = rows.emplace_back(memory.cells_of(memory.all));
    row.push_back(lowest != memory.by_address.end() ? address_cell(lowest->first) : Cell());
    row.push_back(address_cell(memory.by_address.rbegin()->first));
  }
  using enum Quantity;
  return {.columns = {{"Total HtoD Migration Size", megabytes},
                      {"Total DtoH Migration Size", megabytes},
                      {"Total CPU Page Faults", count},
                      {"Total GPU PageFaults", count},
                      {"Minimum Virtual Address", text},
                      {"Maximum Virtual Address", text}},
          .next_row = rows_from(std::move(rows)),
          .notes = notes_on_faults(analysis.capture)};
}

Table fault_table(const Analysis& analysis) {
  std::map<std::string, std::int64_t> counts;
  for_each_row<PageFaults>(analysis.reader, [&](const PageFaults& faults) {
    if (faults.instruction != no_name && analysis.selection.keeps(faults))
      counts[analysis.capture.names[faults.instruction].text] += faults.count;
  });
  std::vector<Row> rows;
  rows.reserve(counts.size());
  for (const auto& [instruction, count] : counts) rows.push_back({count, instruction});
  sort_by_largest(rows, 0);
  return {{{"CPU Page Faults", Quantity::count}, {"CPU Instruction Address", Quantity::text}},
          rows_from(std::move(rows))};
}

std::string why_no_migrations(const Analysis& analysis) {
  return why_none_of(analysis, Api::cuda, "migrations of unified memory", topic::migrations,
                     has_any(analysis.capture, category::cuda_memory));
}

std::string why_no_faults(const Analysis& analysis) {
  return why_none_of(analysis, Api::cuda, "page faults of unified memory", topic::page_faults,
                     has_rows_of<PageFaults>(analysis.reader));
}

}  // namespace

extern const Report um_sum{"um_sum",
                           "Unified Memory Analysis Summary",
                           Report::Kind::summary,
                           needs::nothing,
                           address_table,
                           why_no_migrations,
                           "A row for each address of unified memory, the one that migrated most first. There are 10 "
                           "unless rows says otherwise.",
                           takes::rows};

extern const Report um_total_sum{"um_total_sum",
                                 "Unified Memory Totals Summary",
                                 Report::Kind::summary,
                                 needs::nothing,
                                 traffic_total,
                                 why_no_migrations,
                                 "One row, which adds up all addresses of um_sum."};

extern const Report um_cpu_page_faults_sum{
    "um_cpu_page_faults_sum",
    "Unified Memory CPU Page Faults Summary",
    Report::Kind::summary,
    needs::nothing,
    fault_table,
    why_no_faults,
    "A row for each place in the app's code that touched memory which was on the GPU."};

}  // namespace frametap::inline reports
