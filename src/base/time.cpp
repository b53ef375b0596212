#include "base/time.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline base {

TimeUnit parse_time_unit(std::string_view name) {
  constexpr std::pair<std::string_view, TimeUnit> spellings[] = {
      {"nsec", in_nanoseconds},          {"nanoseconds", in_nanoseconds}, {"usec", in_microseconds},
      {"microseconds", in_microseconds}, {"msec", in_milliseconds},       {"milliseconds", in_milliseconds},
      {"seconds", in_seconds},
  };
  const std::string typed = lower_case(name);
  std::optional<TimeUnit> found;
  for (const auto& [spelling, unit] : spellings) {
    if (!spelling.starts_with(typed)) continue;
    if (found && found->symbol != unit.symbol) fail("the time unit '{}' is ambiguous. Use ns, us, ms or s.", name);
    found = unit;
  }
  if (!found) fail("'{}' is not a time unit. Use ns, us, ms or s.", name);
  return *found;
}

Nanoseconds parse_time(std::string_view text, const TimeUnit& bare_unit) {
  constexpr std::pair<std::string_view, long double> suffixes[] = {{"ns", 1},  {"us", 1e3}, {"ms", 1e6},
                                                                   {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
  constexpr std::string_view number_characters = "0123456789.";
  long double total = 0;
  std::string_view rest = text;
  do {
    const std::string number(rest.substr(0, rest.find_first_not_of(number_characters)));
    rest.remove_prefix(number.size());
    const std::string_view suffix = rest.substr(0, rest.find_first_of(number_characters));
    rest.remove_prefix(suffix.size());

    char* end = nullptr;
    const long double value = std::strtold(number.c_str(), &end);
    const std::string_view wanted = number == text ? bare_unit.symbol : suffix;
    const auto* unit =
        std::find_if(std::begin(suffixes), std::end(suffixes), [&](auto& s) { return s.first == wanted; });
    if (number.empty() || *end != '\0' || unit == std::end(suffixes)) {
      fail("'{}' is not a time. Write it like 250ms, 1.5s or 1m30s; a bare number is in {}.", text, bare_unit.symbol);
    }
    total += value * unit->second;
  } while (!rest.empty());
  if (total > 1e18L) fail("the time '{}' is too long: the limit is 31 years.", text);
  return Nanoseconds(std::llround(total));
}

}  // namespace frametap::inline base
