// Finds the loops that no present ends, from what a capture holds. Where nothing repeats convincingly, there is none.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "model/spans.h"

namespace frametap::inline importers {

/// One thread's loop.
struct Loop {
  std::string marker;      ///< The call that ends a step, or a line of Python as "sim.py:12".
  std::int64_t every = 1;  ///< So many markers make one step.
  Presents ends;
};

/// Fewer repetitions than this prove nothing.
inline constexpr std::size_t fewest_steps = 8;

/// The loops of threads that render again and again. If `every` is not 0, a step has that many markers.
std::vector<Loop> find_render_loops(const CaptureReader& reader, std::int64_t every);

/// The loops of main threads that run beside a viewer, which presents from another thread of their process.
std::vector<Loop> find_loops_beside_viewers(const CaptureReader& reader);

inline bool is_sleep(const Name& name) { return is_os_call(name.category) && name.text.ends_with("sleep"); }

/// The value that so many quarters of a list lie below. The list must not be empty, and is reordered.
inline Nanoseconds quartile_of(std::span<Nanoseconds> times, std::size_t quarters) {
  const auto place = times.begin() + static_cast<std::ptrdiff_t>(times.size() * quarters / 4);
  std::ranges::nth_element(times, place);
  return *place;
}

}  // namespace frametap::inline importers
