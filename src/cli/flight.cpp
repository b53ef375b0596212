#include "cli/flight.h"

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline cli {
namespace {

void add_trigger(const std::string& typed, FlightOptions& options) {
  const std::string name = lower_case(typed);
  if (name.starts_with("slow:")) {
    const Nanoseconds limit = parse_time(name.substr(5), in_milliseconds);
    if (limit <= Nanoseconds{}) fail("'{}' would save every frame. Give a time, as in slow:50.", typed);
    options.on_longer_than = std::min(limit, options.on_longer_than.value_or(limit));
    return;
  }
  bool* trigger = name == "slow"    ? &options.on_slow
                  : name == "hang"  ? &options.on_hang
                  : name == "crash" ? &options.on_crash
                  : name == "exit"  ? &options.on_exit
                                    : nullptr;
  if (trigger == nullptr)
    fail("'{}' is not slow, slow:MS, hang, crash or exit.{}", typed,
         suggestion(name, {"slow", "hang", "crash", "exit"}));
  *trigger = true;
}

}  // namespace

void add_flight_flags(Flags& flags, FlightOptions& options, std::string& needs_keep_last) {
  flags.add("--keep-last", "TIME", "Flight recording: keep only the last TIME in memory, until something happens.",
            [&](const std::string& value) {
              options.keep = parse_time(value, in_seconds);
              if (options.keep < std::chrono::milliseconds(100) || options.keep > std::chrono::hours(1))
                fail("'{}' is not between 100 ms and an hour.", value);
            });
  flags.add("--save-on", "LIST", "With that, write NAME-1.ftap and so on upon slow, slow:MS, hang, crash or exit.",
            [&](const std::string& value) {
              for (const std::string& item : list_value(value)) add_trigger(item, options);
              needs_keep_last = "--save-on";
            });
  flags.add("--keep-files", "N", "Keep at most N files, the worst of each kind of event (20).",
            [&](const std::string& value) {
              options.most_files = static_cast<std::size_t>(integer_value(value, 1));
              needs_keep_last = "--keep-files";
            });
  flags.add("--keep-size", "MB", "Keep no more of them than fit in this (1000).", [&](const std::string& value) {
    options.most_bytes = 1'000'000 * std::min<std::uint64_t>(integer_value(value, 1), INT32_MAX);
    needs_keep_last = "--keep-size";
  });
  flags.offer("--save-on", list_of({"slow", "hang", "crash", "exit"}));
}

}  // namespace frametap::inline cli
