// What Tracy's files and its live streams have in common.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "model/diagnostics.h"
#include "model/sink.h"

namespace frametap::tracy {

/// Tracy's own times have 48 bits.
inline constexpr std::int64_t latest_time = (std::int64_t{1} << 47) - 1;
inline constexpr std::int64_t first_fiber = std::int64_t{1} << 32;
inline constexpr std::size_t deepest = 1 << 16;
inline constexpr std::size_t most_frame_sets = 256;
inline constexpr std::size_t longest_name = 4096;
/// Stands for a name until the client has said it.
inline constexpr char unknown_name[] = "(unknown)";
inline constexpr char default_pool[] = "Default pool";
inline constexpr char cpu_usage[] = "CPU usage (%)";

/// Thrown on data that Tracy cannot have written.
struct Damaged {};

constexpr bool is_time(std::int64_t time) { return time >= 0 && time <= latest_time; }
/// Damage must not overflow.
constexpr std::int64_t plus(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

template <class T>
T load(const std::uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// A zone with no name of its own has its function's.
inline Name zone_name(std::string_view name, std::string_view file, std::uint32_t line, Category category) {
  return {std::string(name.substr(0, longest_name)),
          category,
          {},
          file.empty() && line == 0 ? "" : fmt::format("{}:{}", file.substr(0, longest_name), line)};
}

inline Name plot_name(std::string_view name) { return {std::string(name.substr(0, longest_name)), category::counter}; }
inline Name pool_name(std::string_view name) {
  return {std::string(name.substr(0, longest_name)), category::memory, {}, "exact"};
}

inline Diagnostic open_zones(std::uint64_t count) {
  return {diagnostics::zones_left_open, count,
          fmt::format("Tracy zones that never ended ({} in all) are not counted. Those inside them are.", count)};
}

/// Kit tells Tracy of a GPU zone only once it has run, some frames after it was issued, so its start is the better
/// guess. In other apps a start before the issue means that the GPU's clock has drifted, and the issue is right.
inline void backdate_for_kit(GpuWork& work) { work.issued = std::min(work.issued, work.start); }

/// Adds a GPU zone. One that is inside no other also counts towards its frame.
inline void add_gpu_zone(CaptureSink& sink, GpuWork work, bool is_outermost) {
  work.is_measured = true;
  work.busy = work.end - work.start;
  sink.add(work);
  work.name = no_name;
  if (is_outermost) sink.add(work);
}

}  // namespace frametap::tracy
