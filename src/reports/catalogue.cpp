#include "base/error.h"
#include "base/text.h"
#include "reports/report.h"

namespace frametap {

extern const Report summary, frame_sum, frame_slow, frame_trace, vsync_sum, opengl_api_sum, opengl_api_trace,
    opengl_gpu_sum, opengl_khr_range_sum, opengl_khr_gpu_range_sum, api_wait_sum, thread_state_sum, osrt_sum,
    osrt_trace;

namespace {

/// In the order in which `stats` prints them.
constexpr const Report* catalogue[] = {
    &summary,        &frame_sum,        &frame_slow,     &frame_trace,          &vsync_sum,
    &opengl_api_sum, &opengl_api_trace, &opengl_gpu_sum, &opengl_khr_range_sum, &opengl_khr_gpu_range_sum,
    &api_wait_sum,   &thread_state_sum, &osrt_sum,       &osrt_trace,
};

}  // namespace

std::span<const Report* const> all_reports() { return catalogue; }

const Report& find_report(std::string_view name) {
  std::vector<std::string> known;
  for (const Report* report : catalogue) {
    if (report->name == name) return *report;
    known.emplace_back(report->name);
  }
  fail("there is no report named '{}'.{} `frametap stats --help-reports` lists them.", name, suggestion(name, known));
}

}  // namespace frametap
