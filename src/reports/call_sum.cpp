// The reports that have a row for each function, range or kind of GPU work.
#include <algorithm>

#include "reports/caveats.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap {
namespace {

template <Category Wanted>
Table call_sum(const Analysis& analysis) {
  const auto& names = analysis.capture.names;
  constexpr bool is_range = is_cpu_range(Wanted) || is_gpu_range(Wanted);
  constexpr bool is_on_gpu = is_gpu_call(Wanted) || is_gpu_range(Wanted);
  const auto& stats = is_on_gpu ? analysis.gpu_durations : analysis.durations;
  std::vector<NameId> listed;
  Nanoseconds total{};
  for (const NameId id : names.ids()) {
    if (names[id].category != Wanted || !analysis.selection.keeps(id) || stats[id].moments.count() == 0) continue;
    listed.push_back(id);
    total += stats[id].moments.total();
  }
  std::sort(listed.begin(), listed.end(), [&](NameId a, NameId b) {
    const Nanoseconds total_a = stats[a].moments.total();
    const Nanoseconds total_b = stats[b].moments.total();
    return total_a != total_b ? total_a > total_b : names[a].text < names[b].text;
  });

  std::vector<Row> rows;
  for (const NameId id : listed) {
    const Moments& calls = stats[id].moments;
    rows.push_back({share_of(calls.total(), total), to_cell(calls.total()), to_cell(calls.count()), calls.mean(),
                    stats[id].median, to_cell(calls.min()), to_cell(calls.max()), calls.deviation(), names[id].text});
  }
  Table table{{{"Time", Quantity::share},
               {"Total Time", Quantity::time},
               {is_range ? "Instances" : "Num Calls", Quantity::count},
               {"Avg", Quantity::mean_time},
               {"Med", Quantity::mean_time},
               {"Min", Quantity::time},
               {"Max", Quantity::time},
               {"StdDev", Quantity::mean_time},
               {is_range ? "Range" : "Name", Quantity::text}},
              rows_from(std::move(rows))};
  if (is_on_gpu) table.caveats = gpu_caveats(analysis, api_of(Wanted));
  return table;
}

}  // namespace

extern const Report opengl_api_sum{
    "opengl_api_sum",
    "OpenGL API Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<Category::opengl>,
    why_no_api_calls<opengl_api>,
    "A row for each GL, GLES, EGL and GLX function, the largest total time first.\n"
    "Times are those of the calling thread, from call to return. Time (%) is a share of the listed rows' total."};

extern const Report opengl_khr_range_sum{
    "opengl_khr_range_sum",
    "OpenGL KHR_debug Range Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<Category::opengl_range>,
    why_no_ranges<opengl_api>,
    "A row for each name of a debug group. Times are the calling thread's, from the push to the pop's return.\n"
    "A group includes the groups inside it."};

extern const Report opengl_khr_gpu_range_sum{
    "opengl_khr_gpu_range_sum",
    "OpenGL KHR_debug GPU Range Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<Category::opengl_gpu_range>,
    why_no_gpu_ranges<opengl_api>,
    "A row for each name of a debug group. Times are the GPU's, at the work that was issued in the group.\n"
    "A group includes the groups inside it, and not the time in which the GPU waited for the app."};

extern const Report opengl_gpu_sum{
    "opengl_gpu_sum",
    "OpenGL GPU Work Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<Category::opengl_gpu>,
    why_no_gpu_calls<opengl_api>,
    "A row for each function that draws, dispatches, clears, blits, copies or uploads a texture. Times are the GPU's.\n"
    "It needs `profile --gpu calls`."};

extern const Report vulkan_api_sum{
    "vulkan_api_sum",
    "Vulkan API Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<Category::vulkan>,
    why_no_api_calls<vulkan_api>,
    "A row for each Vulkan function, the largest total time first.\n"
    "Times are those of the calling thread, from call to return. Time (%) is a share of the listed rows' total."};

extern const Report vulkan_marker_sum{
    "vulkan_marker_sum",
    "Vulkan Range Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<Category::vulkan_range>,
    why_no_ranges<vulkan_api>,
    "A row for each name of a label. Times are the CPU's, from the call that begins it to the one that ends it.\n"
    "A label in a command buffer counts each time that it is recorded. It includes the labels inside it."};

extern const Report vulkan_gpu_marker_sum{
    "vulkan_gpu_marker_sum",
    "Vulkan GPU Range Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<Category::vulkan_gpu_range>,
    why_no_gpu_ranges<vulkan_api>,
    "A row for each name of a label. Times are the GPU's. A label counts each time that it is submitted.\n"
    "It includes the labels inside it, and not the time in which its queue waited between submissions."};

extern const Report vulkan_gpu_sum{
    "vulkan_gpu_sum",
    "Vulkan GPU Work Summary",
    Report::Kind::summary,
    needs::gpu_durations,
    call_sum<Category::vulkan_gpu>,
    why_no_gpu_calls<vulkan_api>,
    "A row for each function that submits work or begins a render pass. Times are the GPU's, for all that is inside.\n"
    "With `profile --gpu calls`, there is also one for each that draws, dispatches, traces rays, clears or copies."};

extern const Report osrt_sum{
    "osrt_sum",
    "OS Runtime Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<Category::os>,
    why_no_os_calls,
    "A row for each C library function that waits or enters the kernel, the largest total time first.\n"
    "Calls shorter than profile's --osrt-threshold are not counted. All threads add up, idle ones too."};

}  // namespace frametap
