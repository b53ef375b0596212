// Finds the events in a trace's JSON, one at a time, whether they are in an object, in a bare array or one to a line.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "import/chrome/input.h"

namespace frametap::chrome {

/// Numbers are kept as text, since a double cannot hold a date in nanoseconds. What is missing is empty.
struct Event {
  std::string phase, name, category, time, duration, pid, tid, id;
  bool has_global_id = false;  ///< It holds for all processes.
  /// The members of "args" that are text or numbers. Only the first `argument_count` are this event's.
  std::vector<std::pair<std::string, std::string>> arguments;
  std::size_t argument_count = 0;

  [[nodiscard]] std::string_view argument(std::string_view key) const {
    for (std::size_t at = 0; at < argument_count; ++at) {
      if (arguments[at].first == key) return arguments[at].second;
    }
    return {};
  }
};

enum class Ending {
  whole,
  unclosed,  ///< A bare array lacks only its bracket, which the format allows.
  cut,
};

/// Fails on what is not JSON, unless that is the end of the file.
Ending parse_events(Input& input, const std::string& path, const std::function<void(const Event&)>& visit);

/// In nanoseconds. Nothing unless the whole text is a number that fits.
std::optional<std::int64_t> parse_microseconds(std::string_view text);

}  // namespace frametap::chrome
