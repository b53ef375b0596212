// Explains a report that has no rows.
#pragma once

#include <string>

#include "analysis/analysis.h"
#include "model/capture.h"

namespace frametap::inline reports {

template <Api Of>
std::string why_no_api_calls(const Analysis& analysis);
template <Api Of>
std::string why_no_ranges(const Analysis& analysis);
template <Api Of>
std::string why_no_gpu_ranges(const Analysis& analysis);
template <Api Of>
std::string why_no_gpu_calls(const Analysis& analysis);

std::string why_no_draws(const Analysis& analysis);
std::string why_no_os_calls(const Analysis& analysis);
std::string why_no_waits(const Analysis& analysis);
std::string why_no_frames(const Analysis& analysis);
/// `marker_setting` is how the user would name a frame marker.
std::string why_no_frames_with(const Analysis& analysis, std::string_view marker_setting);
std::string why_no_slow_frames(const Analysis& analysis);
std::string why_no_nvtx_ranges(const Analysis& analysis);
std::string why_no_zones(const Analysis& analysis);
std::string why_no_gpu_zones(const Analysis& analysis);
std::string why_no_messages(const Analysis& analysis);
std::string why_no_counters(const Analysis& analysis);
std::string why_no_sensors(const Analysis& analysis);
std::string why_no_memory(const Analysis& analysis);
std::string why_no_thread_states(const Analysis& analysis);
std::string why_no_figures(const Analysis& analysis);

/// For the events of an API that has no words of its own here. `about` is a key of Provenance::why_missing.
std::string why_none_of(const Analysis& analysis, Api api, std::string_view what, std::string_view about,
                        bool has_some);
template <Category Wanted>
std::string why_none_of(const Analysis& analysis) {
  return why_none_of(analysis, Wanted.api, spelling_of(Wanted).plural, name_of(Wanted),
                     has_any(analysis.capture, Wanted));
}
inline constexpr char not_in_export[] = "Where a figure is n/a, the export does not have it.";
inline const char* note_on_missing_figures(const Capture& capture) {
  return capture.is_imported() ? not_in_export
                               : "Where a figure is n/a, the event has no such thing, or frametap does not record it.";
}

/// The reasons alone, to follow a colon.
std::string why_no_gpu_times(const Analysis& analysis, Api api);
std::string why_no_energy(const Analysis& analysis);
std::string why_no_states(const Capture& capture);
/// For a file that has figures and no events.
std::string why_not_in_file(const Capture& capture);

}  // namespace frametap::inline reports
