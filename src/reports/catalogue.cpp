#include "base/error.h"
#include "base/text.h"
#include "model/apis.h"
#include "reports/report.h"

namespace frametap::inline reports {

extern const Report summary, frame_sum, frame_slow, frame_trace, vsync_sum, opengl_api_sum, opengl_api_trace,
    opengl_gpu_sum, opengl_khr_range_sum, opengl_khr_gpu_range_sum, vulkan_api_sum, vulkan_api_trace, vulkan_gpu_sum,
    vulkan_marker_sum, vulkan_gpu_marker_sum, nvtx_sum, nvtx_pushpop_sum, nvtx_startend_sum, nvtx_pushpop_trace,
    nvtx_mark_trace, zone_sum, zone_gpu_sum, message_trace, mem_sum, mem_detail_sum, counter_sum, counter_trace,
    api_wait_sum, thread_state_sum, osrt_sum, osrt_trace, syscall_sum, benchmark_sum, cuda_api_sum, cuda_api_trace,
    cuda_gpu_kern_sum, cuda_gpu_kern_gb_sum, cuda_gpu_mem_time_sum, cuda_gpu_mem_size_sum, cuda_gpu_sum,
    cuda_api_gpu_sum, cuda_gpu_trace, cuda_kern_exec_sum, cuda_kern_exec_trace, nvtx_kern_sum, nvtx_gpu_proj_sum,
    nvtx_gpu_proj_trace, um_sum, um_total_sum, um_cpu_page_faults_sum, mpi_event_sum, mpi_event_trace, openmp_sum,
    openacc_sum, nvvideo_api_sum, dx11_pix_sum, dx12_pix_sum, dx12_gpu_marker_sum, wddm_queue_sum, network_congestion;

namespace {

/// In the order in which `stats` prints them.
constexpr const Report* catalogue[] = {
    &summary,
    &frame_sum,
    &frame_slow,
    &frame_trace,
    &vsync_sum,
    &opengl_api_sum,
    &opengl_api_trace,
    &opengl_gpu_sum,
    &opengl_khr_range_sum,
    &opengl_khr_gpu_range_sum,
    &vulkan_api_sum,
    &vulkan_api_trace,
    &vulkan_gpu_sum,
    &vulkan_marker_sum,
    &vulkan_gpu_marker_sum,
    &nvtx_sum,
    &nvtx_pushpop_sum,
    &nvtx_startend_sum,
    &nvtx_pushpop_trace,
    &nvtx_mark_trace,
    &cuda_api_sum,
    &cuda_api_trace,
    &cuda_gpu_kern_sum,
    &cuda_gpu_kern_gb_sum,
    &cuda_gpu_mem_time_sum,
    &cuda_gpu_mem_size_sum,
    &cuda_gpu_sum,
    &cuda_api_gpu_sum,
    &cuda_gpu_trace,
    &cuda_kern_exec_sum,
    &cuda_kern_exec_trace,
    &nvtx_kern_sum,
    &nvtx_gpu_proj_sum,
    &nvtx_gpu_proj_trace,
    &um_sum,
    &um_total_sum,
    &um_cpu_page_faults_sum,
    &mpi_event_sum,
    &mpi_event_trace,
    &openmp_sum,
    &openacc_sum,
    &nvvideo_api_sum,
    &dx11_pix_sum,
    &dx12_pix_sum,
    &dx12_gpu_marker_sum,
    &wddm_queue_sum,
    &network_congestion,
    &zone_sum,
    &zone_gpu_sum,
    &message_trace,
    &mem_sum,
    &mem_detail_sum,
    &counter_sum,
    &counter_trace,
    &api_wait_sum,
    &thread_state_sum,
    &osrt_sum,
    &osrt_trace,
    &syscall_sum,
    &benchmark_sum,
};

}  // namespace

std::span<const Report* const> all_reports() { return catalogue; }

const Report& main_call_report(const Capture& capture) {
  if (!capture.has_events && !capture.has_traced("tracy")) return frame_sum;
  const auto has_rows = [&](const Api& api) { return was_traced(capture, api.calls) && has_any(capture, api.calls); };
  if (has_rows(opengl_api) != has_rows(vulkan_api)) return has_rows(opengl_api) ? opengl_api_sum : vulkan_api_sum;
  if (!has_rows(opengl_api) && capture.other_tool() == nsys_tool) {
    if (has_any(capture, Category::cuda)) return cuda_api_sum;
    return capture.has_traced("nvtx") ? nvtx_sum : opengl_api_sum;
  }
  const auto is_of_zones = [](const Diagnostic& diagnostic) { return diagnostic.name.starts_with("Tracy"); };
  if (!has_rows(opengl_api) && (has_any(capture, Category::zone) ||
                                std::ranges::any_of(capture.diagnostics, is_of_zones) || capture.is_imported()))
    return zone_sum;
  if (!has_rows(opengl_api) &&
      (has_any(capture, Category::nvtx_push_pop) || has_any(capture, Category::nvtx_start_end)))
    return nvtx_sum;
  const bool looked_for_vulkan = !has_any(capture, Category::opengl) && !capture.fact(fact::vulkan).empty();
  return &main_api(capture) == &vulkan_api || looked_for_vulkan ? vulkan_api_sum : opengl_api_sum;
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
