// Time is integer nanoseconds everywhere. Other units exist only in what users type and read.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace frametap::inline base {

using Nanoseconds = std::chrono::nanoseconds;

struct TimeUnit {
  std::string_view symbol;
  std::int64_t nanoseconds;
  int decimals;
};

inline constexpr TimeUnit in_nanoseconds{"ns", 1, 0};
inline constexpr TimeUnit in_microseconds{"us", 1'000, 4};
inline constexpr TimeUnit in_milliseconds{"ms", 1'000'000, 4};
inline constexpr TimeUnit in_seconds{"s", 1'000'000'000, 9};

/// Takes nsec, usec, msec, nanoseconds, microseconds, milliseconds, seconds, and any start that fits one unit.
TimeUnit parse_time_unit(std::string_view name);

/// Takes "250ms", "1.5s" and "1m30s". A bare number is in `bare_unit`.
Nanoseconds parse_time(std::string_view text, const TimeUnit& bare_unit);

/// The part of `amount` that falls to `part` of `whole`.
inline Nanoseconds in_proportion(Nanoseconds amount, Nanoseconds part, Nanoseconds whole) {
  if (part >= whole) return amount;
  return Nanoseconds(static_cast<std::int64_t>(__int128_t{amount.count()} * part.count() / whole.count()));
}

inline double to_seconds(Nanoseconds time) { return std::chrono::duration<double>(time).count(); }

}  // namespace frametap::inline base
