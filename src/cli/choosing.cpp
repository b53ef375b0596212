#include "cli/choosing.h"

#include <filesystem>
#include "base/error.h"
#include "base/text.h"
#include "output/format.h"

namespace frametap::inline cli {
namespace {

void parse_frames(const std::string& value, Filter& filter) {
  const std::vector<std::string> ends = split(value, ':');
  if (ends.size() > 2 || value.empty())
    fail("'{}' is not a range of frames. Write it like 10:20, 10:, :20 or 10.", value);
  filter.frames = {ends.front().empty() ? 1 : integer_value(ends.front(), 1),
                   ends.back().empty() ? INT64_MAX : integer_value(ends.back(), 1)};
  if (filter.frames->first > filter.frames->second) fail("'{}' ends before it begins.", value);
}

void parse_time_range(const std::string& value, Filter& filter) {
  const std::vector<std::string> ends = split(value, '/');
  if (ends.size() != 2) fail("'{}' is not a range of time. Write it like 1s/2.5s, 500ms/ or /2s.", value);
  if (!ends[0].empty()) filter.begin = parse_time(ends[0], in_nanoseconds);
  if (!ends[1].empty()) filter.end = parse_time(ends[1], in_nanoseconds);
  if (filter.begin >= filter.end) fail("'{}' does not end after it begins.", value);
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const FormatKind& kind : all_formats()) names.emplace_back(kind.name);
  return names;
}

Flags::Handler append_to(std::vector<std::string>& list) {
  return [&list](const std::string& value) {
    for (const std::string& item : list_value(value)) list.push_back(item);
  };
}

Flags::Handler output_handler(OutputChoice& output) {
  return [&output](const std::string& value) {
    if (value.empty()) fail("the name is empty.");
    output.path = value == "/dev/stdout" ? "-" : value;
  };
}

void add_filter_flags(Flags& flags, Filter& filter) {
  const auto add = [&](const std::string& name, const char* value_name, const char* help, Flags::Handler handler) {
    flags.add(name, value_name, help, [&filter, name, handler = std::move(handler)](const std::string& value) {
      handler(value);
      filter.as_typed += (filter.as_typed.empty() ? "" : " ") + shell_line({name, value});
    });
  };
  add("--frames", "A:B", "Only frames A to B of the main stream. Either may be left out.",
      [&](const std::string& value) { parse_frames(value, filter); });
  add("--filter-time", "A/B", "Only calls that start in this time, such as 1s/2.5s.",
      [&](const std::string& value) { parse_time_range(value, filter); });
  add("--thread", "LIST", "Only these threads, by id or name.", append_to(filter.threads));
  add("--process", "LIST", "Only these processes, by id or program name.", append_to(filter.processes));
  add("--device", "LIST", "Only the GPU work of these devices, by number or a part of the name.",
      append_to(filter.devices));
  add("--match", "REGEX", "Only functions with this in their name.", [&](const std::string& value) {
    filter.match = filter.match.empty() ? value : fmt::format("(?:{})|(?:{})", filter.match, value);
  });
}

void add_all_runs_flag(Flags& flags, bool& value) {
  flags.add_switch("--all-runs", "Read one iteration or one file as a set of captures, as a folder is.", value);
}

void add_symbols_flag(Flags& flags, std::vector<std::string>& folders) {
  flags.add("--symbols", "DIR", "Look for debug files and unstripped programs here too.",
            [&](const std::string& value) {
              if (std::error_code ignored; !std::filesystem::is_directory(value, ignored))
                fail("'{}' is not a folder. Give the one that holds the debug files.", value);
              folders.push_back(std::filesystem::absolute(value));
            });
  flags.offer("--symbols", any_file());
}

std::int64_t marker_count_value(const std::string& value) {
  const std::int64_t count = integer_value(value, 1);
  if (count > 1'000'000) fail("'{}' is more than 1000000.", value);
  return count;
}

void add_frame_marker_flag(Flags& flags, FrameMarker& frame_marker) {
  flags.add("--frame-marker", "NAME", "Take a frame to end with this call, range or zone.",
            [&](const std::string& value) { frame_marker.name = value; });
  flags.add("--frame-marker-every", "N", "Take a frame to end with every Nth marker.",
            [&](const std::string& value) { frame_marker.every = marker_count_value(value); });
}

void add_reading_flags(Flags& flags, FrameMarker& frame_marker, std::string& separator) {
  add_frame_marker_flag(flags, frame_marker);
  flags.add("--sep", "CHAR", "The separator of a CSV file that is read. By default it is guessed.",
            [&](const std::string& value) { separator = separator_value(value); });
}

}  // namespace frametap::inline cli
