// The reports that have a row for each function, range or kind of GPU work.
#include <algorithm>

#include "analysis/calls/self_time.h"
#include "reports/frames/caveats.h"
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

const std::vector<Column> zone_columns = {
    {"Name", Quantity::text}, {"Self Time", Quantity::time}, {"Source", Quantity::text}};

template <Category Wanted>
Table call_sum(const Analysis& analysis) {
  constexpr bool is_range = is_cpu_range(Wanted) || is_gpu_range(Wanted);
  Table table = category_table(analysis, Wanted, is_range ? "Instances" : "Num Calls", is_range ? "Range" : "Name");
  if (is_on_gpu(Wanted)) table.caveats = gpu_caveats(analysis, Wanted.api);
  return table;
}

Table nvtx_ranges(const Analysis& analysis) {
  return stats_table(summed_by_name(analysis, {category::nvtx_push_pop, category::nvtx_start_end},
                                    [](NameId, const Name& name) {
                                      return Row{style_of(name), printed_name(name)};
                                    }),
                     "Instances", {{"Style", Quantity::text}, {"Range", Quantity::text}});
}

Table zone_table(const Analysis& analysis, Category category, const ById<NameId, Nanoseconds>& own) {
  const bool has_own = analysis.capture.run.provenance.has_threads;
  const auto describe = [&](NameId id, const Name& name) {
    return Row{name.text, has_own ? to_cell(own[id]) : Cell(), name.source};
  };
  Table table = stats_table(summed_by_name(analysis, {category}, describe), "Num Calls", zone_columns);
  table.notes = {"Self Time is n/a: the file does not say on which thread each zone ran."};
  return table;
}

Table reported_zones(const Analysis& analysis) {
  const Reported& reported = analysis.capture.reported;
  std::vector<NameId> listed = reported.zones.ids();
  std::erase_if(listed, [&](NameId id) { return !analysis.selection.keeps(id); });
  std::ranges::sort(listed, {}, [&](NameId id) {
    const Name& name = analysis.capture.names[id];
    return std::tuple(-reported.zones[id].total, std::string_view(name.text), std::string_view(name.source));
  });
  Nanoseconds all{};
  for (const NameId id : listed) all += reported.zones[id].total;
  std::vector<Row> rows;
  for (const NameId id : listed) {
    const auto& [total, calls] = reported.zones[id];
    const Name& name = analysis.capture.names[id];
    const std::int64_t count = calls.count.value_or(0);
    rows.push_back({share_of(total, all),
                    to_cell(total),
                    count,
                    count > 0 ? Cell(Fraction{total.count(), count}) : Cell(),
                    {},
                    to_cell(calls.min),
                    to_cell(calls.max),
                    to_cell(calls.deviation),
                    name.text,
                    reported.has_self_times ? to_cell(total) : Cell(),
                    name.source});
  }
  Table table = with_stats_columns(std::move(rows), "Num Calls", zone_columns);
  table.notes = {"Where a figure is n/a, " + why_not_in_file(analysis.capture)};
  if (reported.has_self_times)
    table.caveats = {
        "These are self times, as from csvexport --self. Its StdDev is wrong for a zone with others inside."};
  return table;
}

Table zones(const Analysis& analysis) {
  if (!analysis.capture.has_events) return reported_zones(analysis);
  ById<NameId, Nanoseconds> own;
  if (has_any(analysis.capture, category::zone)) own = self_times(analysis.reader, analysis.selection, category::zone);
  return zone_table(analysis, category::zone, own);
}

Table gpu_zones(const Analysis& analysis) {
  ById<NameId, Nanoseconds> own;
  if (has_any(analysis.capture, category::zone_gpu)) own = gpu_self_times(analysis.reader, analysis.selection);
  return zone_table(analysis, category::zone_gpu, own);
}

}  // namespace

extern const Report opengl_api_sum{
    "opengl_api_sum",
    "OpenGL API Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<calls_of(Api::opengl)>,
    why_no_api_calls<Api::opengl>,
    "A row for each GL, GLES, EGL and GLX function, the largest total time first.\n"
    "Times are those of the calling thread, from call to return. Time (%) is a share of the listed rows' total."};

extern const Report opengl_khr_range_sum{
    "opengl_khr_range_sum",
    "OpenGL KHR_debug Range Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<ranges_of(Api::opengl)>,
    why_no_ranges<Api::opengl>,
    "A row for each name of a debug group. Times are the calling thread's, from the push to the pop's return.\n"
    "A group includes the groups inside it."};

extern const Report opengl_khr_gpu_range_sum{
    "opengl_khr_gpu_range_sum",
    "OpenGL KHR_debug GPU Range Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<gpu_ranges_of(Api::opengl)>,
    why_no_gpu_ranges<Api::opengl>,
    "A row for each name of a debug group. Times are the GPU's, at the work that was issued in the group.\n"
    "A group includes the groups inside it, and not the time in which the GPU waited for the app."};

extern const Report opengl_gpu_sum{
    "opengl_gpu_sum",
    "OpenGL GPU Work Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<gpu_work_of(Api::opengl)>,
    why_no_gpu_calls<Api::opengl>,
    "A row for each function that draws, dispatches, clears, blits, copies or uploads a texture. Times are the GPU's.\n"
    "It needs `profile --gpu calls`."};

extern const Report vulkan_api_sum{
    "vulkan_api_sum",
    "Vulkan API Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<calls_of(Api::vulkan)>,
    why_no_api_calls<Api::vulkan>,
    "A row for each Vulkan function, the largest total time first.\n"
    "Times are those of the calling thread, from call to return. Time (%) is a share of the listed rows' total."};

extern const Report vulkan_marker_sum{
    "vulkan_marker_sum",
    "Vulkan Range Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<ranges_of(Api::vulkan)>,
    why_no_ranges<Api::vulkan>,
    "A row for each name of a label. Times are the CPU's, from the call that begins it to the one that ends it.\n"
    "A label in a command buffer counts each time that it is recorded. It includes the labels inside it."};

extern const Report vulkan_gpu_marker_sum{
    "vulkan_gpu_marker_sum",
    "Vulkan GPU Range Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<gpu_ranges_of(Api::vulkan)>,
    why_no_gpu_ranges<Api::vulkan>,
    "A row for each name of a label. Times are the GPU's. A label counts each time that it is submitted.\n"
    "It includes the labels inside it, and not the time in which its queue waited between submissions."};

extern const Report vulkan_gpu_sum{
    "vulkan_gpu_sum",
    "Vulkan GPU Work Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<gpu_work_of(Api::vulkan)>,
    why_no_gpu_calls<Api::vulkan>,
    "A row for each function that submits work or begins a render pass. Times are the GPU's, for all that is inside.\n"
    "With `profile --gpu calls`, there is also one for each that draws, dispatches, traces rays, clears or copies."};

extern const Report nvtx_sum{
    "nvtx_sum",
    "NVTX Range Summary",
    Report::Kind::summary,
    needs::durations,
    nvtx_ranges,
    why_no_nvtx_ranges,
    "A row for each NVTX range of either style, named DOMAIN:TEXT. A range includes those inside it."};

extern const Report nvtx_pushpop_sum{"nvtx_pushpop_sum",
                                     "NVTX Push/Pop Range Summary",
                                     Report::Kind::on_request,
                                     needs::durations,
                                     call_sum<category::nvtx_push_pop>,
                                     why_no_nvtx_ranges,
                                     "The rows of nvtx_sum for ranges that are pushed and popped."};

extern const Report nvtx_startend_sum{
    "nvtx_startend_sum",
    "NVTX Start/End Range Summary",
    Report::Kind::on_request,
    needs::durations,
    call_sum<category::nvtx_start_end>,
    why_no_nvtx_ranges,
    "The rows of nvtx_sum for ranges that are started and ended, perhaps on different threads."};

extern const Report zone_sum{"zone_sum",
                             "Zone Summary",
                             Report::Kind::summary,
                             needs::durations,
                             zones,
                             why_no_zones,
                             "A row for each zone of Tracy, <frametap/frametap.h> or frametap.zone, and each Python "
                             "function that was profiled.\n"
                             "Self Time leaves out the zones inside it. Source is its file and line."};

extern const Report zone_gpu_sum{"zone_gpu_sum",
                                 "GPU Zone Summary",
                                 Report::Kind::summary,
                                 needs::gpu_durations,
                                 gpu_zones,
                                 why_no_gpu_zones,
                                 "A row for each GPU zone of Tracy. Times are the GPU's, as the app measured them.\n"
                                 "Self Time leaves out the zones inside it. Source is its file and line."};

extern const Report osrt_sum{
    "osrt_sum",
    "OS Runtime Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<category::os>,
    why_no_os_calls,
    "A row for each C library function that waits or enters the kernel, the largest total time first.\n"
    "Calls shorter than profile's --osrt-threshold are not counted. All threads add up, idle ones too."};

}  // namespace frametap::inline reports
