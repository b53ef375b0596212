// Explains a report that has no rows.
#pragma once

#include <string>

#include "analysis/analysis.h"
#include "model/apis.h"

namespace frametap::inline reports {

template <const Api& Of>
std::string why_no_api_calls(const Analysis& analysis);
template <const Api& Of>
std::string why_no_ranges(const Analysis& analysis);
template <const Api& Of>
std::string why_no_gpu_ranges(const Analysis& analysis);
template <const Api& Of>
std::string why_no_gpu_calls(const Analysis& analysis);

std::string why_no_os_calls(const Analysis& analysis);
std::string why_no_waits(const Analysis& analysis);
std::string why_no_frames(const Analysis& analysis);
std::string why_no_slow_frames(const Analysis& analysis);
std::string why_no_nvtx_ranges(const Analysis& analysis);
std::string why_no_zones(const Analysis& analysis);
std::string why_no_gpu_zones(const Analysis& analysis);
std::string why_no_messages(const Analysis& analysis);
std::string why_no_counters(const Analysis& analysis);
std::string why_no_memory(const Analysis& analysis);
std::string why_no_thread_states(const Analysis& analysis);
std::string why_no_figures(const Analysis& analysis);

/// For what only Nsight Systems records. `flag` is what makes it do so.
std::string why_not_in_export(const Analysis& analysis, std::string_view what, std::string_view flag);
std::string why_none_in_export(const Analysis& analysis, Category category);
template <Category Wanted>
std::string why_not_in_export(const Analysis& analysis) {
  return why_none_in_export(analysis, Wanted);
}
inline constexpr char not_in_export[] = "Where a figure is n/a, the export does not have it.";

/// The reasons alone, to follow a colon.
std::string why_no_gpu_times(const Analysis& analysis, const Api& api);
std::string why_no_states(const Capture& capture);
/// For a file that has figures and no events.
std::string why_not_in_file(const Capture& capture);

}  // namespace frametap::inline reports
