#include "base/error.h"
#include "base/text.h"
#include "model/capture.h"
#include "reports/report.h"

namespace frametap::inline reports {

// In the order in which `stats` prints them.
// clang-format off
#define FRAMETAP_REPORTS(X) \
  X(summary) X(frame_sum) X(frame_budget) X(frame_slow) X(stutter_sum) X(capture_sum) X(frame_trace) X(vsync_sum) X(cpu_sum) \
  X(cpu_tree) X(wait_sum) X(shader_sum) X(pass_sum) \
  X(opengl_api_sum) X(opengl_api_trace) \
  X(opengl_gpu_sum) X(opengl_khr_range_sum) X(opengl_khr_gpu_range_sum) X(vulkan_api_sum) X(vulkan_api_trace) \
  X(vulkan_gpu_sum) X(vulkan_marker_sum) X(vulkan_gpu_marker_sum) X(nvtx_sum) X(nvtx_pushpop_sum) \
  X(nvtx_startend_sum) X(nvtx_pushpop_trace) X(nvtx_mark_trace) X(cuda_api_sum) X(cuda_api_trace) \
  X(cuda_gpu_kern_sum) X(cuda_gpu_kern_gb_sum) X(cuda_gpu_mem_time_sum) X(cuda_gpu_mem_size_sum) X(cuda_gpu_sum) \
  X(cuda_api_gpu_sum) X(cuda_gpu_trace) X(cuda_kern_exec_sum) X(cuda_kern_exec_trace) X(nvtx_kern_sum) \
  X(nvtx_gpu_proj_sum) X(nvtx_gpu_proj_trace) X(um_sum) X(um_total_sum) X(um_cpu_page_faults_sum) X(opencl_api_sum) \
  X(opencl_gpu_sum) X(v4l2_sum) X(mpi_event_sum) \
  X(mpi_event_trace) X(openmp_sum) X(openacc_sum) X(nvvideo_api_sum) X(dx11_pix_sum) X(dx12_pix_sum) \
  X(dx12_gpu_marker_sum) X(wddm_queue_sum) X(network_congestion) X(zone_sum) X(zone_gpu_sum) X(message_trace) \
  X(mem_sum) X(mem_detail_sum) X(counter_sum) X(counter_trace) X(sensor_sum) X(api_wait_sum) X(thread_state_sum) \
  X(osrt_sum) X(osrt_trace) X(syscall_sum) X(benchmark_sum)
// clang-format on

#define FRAMETAP_DECLARE(name) extern const Report name;
FRAMETAP_REPORTS(FRAMETAP_DECLARE)
#define FRAMETAP_LIST(name) &(name),
constexpr const Report* catalogue[] = {FRAMETAP_REPORTS(FRAMETAP_LIST)};

std::span<const Report* const> all_reports() { return catalogue; }

const Report& main_call_report(const Capture& capture) {
  if (!capture.has_events && capture.run.samples_sensors) return sensor_sum;
  if (!capture.has_events && !capture.has_traced("tracy")) return frame_sum;
  const auto has_rows = [&](Api api) { return was_traced(capture, api) && has_any(capture, calls_of(api)); };
  if (has_rows(Api::opengl) != has_rows(Api::vulkan)) return has_rows(Api::opengl) ? opengl_api_sum : vulkan_api_sum;
  if (!has_rows(Api::opengl)) {
    const auto is_of_tracy = [](const Diagnostic& diagnostic) { return diagnostic.code.starts_with("tracy_"); };
    if (has_any(capture, category::cuda)) return cuda_api_sum;
    if (has_any(capture, gpu_work_of(Api::opencl))) return opencl_gpu_sum;
    if (has_any(capture, category::zone) || std::ranges::any_of(capture.diagnostics, is_of_tracy) ||
        (capture.is_imported() && !capture.run.provenance.records_calls))
      return zone_sum;
    if (has_any(capture, category::nvtx_push_pop) || has_any(capture, category::nvtx_start_end)) return nvtx_sum;
    // OpenCL is last: with no kernel, its calls are often only a library's look at the machine.
    for (const auto& [category, report] : {std::pair{calls_of(Api::mpi), &mpi_event_sum},
                                           {ranges_of(Api::openacc), &openacc_sum},
                                           {ranges_of(Api::openmp), &openmp_sum},
                                           {calls_of(Api::nvvideo), &nvvideo_api_sum},
                                           {ranges_of(Api::v4l2), &v4l2_sum},
                                           {calls_of(Api::syscall), &syscall_sum},
                                           {calls_of(Api::opencl), &opencl_api_sum}}) {
      if (has_any(capture, category) && !capture.is_imported()) return *report;
    }
  }
  const bool looked_for_vulkan = !has_any(capture, calls_of(Api::opengl)) && capture.run.vulkan != VulkanUse::none;
  return main_api(capture) == Api::vulkan || looked_for_vulkan ? vulkan_api_sum : opengl_api_sum;
}

const Report& find_report(std::string_view name) {
  std::vector<std::string> known;
  for (const Report* report : catalogue) {
    if (report->name == name) return *report;
    known.emplace_back(report->name);
  }
  // Those of the same family come first: opengl_sum is nearer to openmp_sum than to what was meant.
  std::vector<std::string> family = known;
  std::erase_if(family, [name](const std::string& each) { return !each.starts_with(name.substr(0, name.find('_'))); });
  const std::string hint = suggestion(name, family);
  fail("there is no report named '{}'.{} `frametap stats --help-reports` lists them.", name,
       hint.empty() ? suggestion(name, known) : hint);
}

}  // namespace frametap::inline reports
