// Explains a report that has no rows.
#pragma once

#include <string>

#include "analysis/analysis.h"

namespace frametap {

/// Whether calls of this category were asked for when the capture was made.
bool was_traced(const Capture& capture, Category category);

std::string why_no_opengl_calls(const Analysis& analysis);
std::string why_no_os_calls(const Analysis& analysis);
std::string why_no_waits(const Analysis& analysis);
std::string why_no_frames(const Analysis& analysis);
std::string why_no_slow_frames(const Analysis& analysis);
std::string why_no_ranges(const Analysis& analysis);
std::string why_no_gpu_ranges(const Analysis& analysis);
std::string why_no_gpu_calls(const Analysis& analysis);
std::string why_no_thread_states(const Analysis& analysis);

/// The reasons alone, to follow a colon.
std::string why_no_gpu_times(const Analysis& analysis);
std::string why_no_states(const Capture& capture);

}  // namespace frametap
