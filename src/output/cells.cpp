#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "output/writers.h"

namespace frametap::inline output {
namespace {

using Wide = __int128_t;

Wide power_of_ten(int exponent) {
  Wide power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

/// `scaled` is the value times ten to the power of `places`.
std::string with_point(Wide scaled, int places) {
  const Wide size = scaled < 0 ? -scaled : scaled;
  std::string digits =
      size <= INT64_MAX ? fmt::format_int(static_cast<std::int64_t>(size)).str() : fmt::format("{}", size);
  if (std::ssize(digits) <= places) digits.insert(0, static_cast<std::size_t>(places) + 1 - digits.size(), '0');
  if (places > 0) digits.insert(digits.size() - static_cast<std::size_t>(places), 1, '.');
  return scaled < 0 ? "-" + digits : digits;
}

std::string exactly(Wide numerator, Wide denominator, int places) {
  const Wide doubled = 2 * numerator * power_of_ten(places);
  return with_point((doubled + (doubled < 0 ? -denominator : denominator)) / (2 * denominator), places);
}

std::string nearly(double value, int places) {
  return with_point(static_cast<Wide>(std::round(value * static_cast<double>(power_of_ten(places)))), places);
}

bool is_time(const Column& column) {
  return column.quantity == Quantity::time || column.quantity == Quantity::mean_time;
}

bool is_size(const Column& column) {
  return column.quantity == Quantity::megabytes || column.quantity == Quantity::megabytes_a_second;
}

bool is_plain_double(const Cell& cell, const Column& column) {
  return std::holds_alternative<double>(cell) &&
         (column.quantity == Quantity::value || column.quantity == Quantity::text || column.quantity == Quantity::id);
}

}  // namespace

std::string heading(const Column& column, const TimeUnit& unit) {
  if (is_time(column)) return fmt::format("{} ({})", column.name, unit.symbol);
  if (is_size(column)) return column.name + (column.quantity == Quantity::megabytes ? " (MB)" : " (MB/s)");
  return column.quantity == Quantity::share ? column.name + " (%)" : column.name;
}

std::string number_text(const Cell& cell, const Column& column, const TimeUnit& unit) {
  if (const auto* decimal = std::get_if<Decimal>(&cell)) return nearly(decimal->value, decimal->places);
  using enum Quantity;
  const Quantity quantity = column.quantity;
  if (is_plain_double(cell, column)) return fmt::format("{}", std::get<double>(cell));
  const std::int64_t factor = quantity == share ? 100 : 1;
  const std::int64_t divisor = is_time(column) ? unit.nanoseconds : is_size(column) ? 1'000'000 : 1;
  int places = is_time(column) ? unit.decimals : is_size(column) ? 3 : 0;
  if (places == 0 && (quantity == share || quantity == mean_time || quantity == mean_count)) places = 1;

  if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
    return places == 0 ? fmt::format_int(*whole).str() : exactly(Wide{*whole} * factor, divisor, places);
  }
  if (const auto* fraction = std::get_if<Fraction>(&cell)) {
    return exactly(Wide{fraction->numerator} * factor, Wide{fraction->denominator} * divisor, places);
  }
  return nearly(std::get<double>(cell) * static_cast<double>(factor) / static_cast<double>(divisor), places);
}

std::string readable_text(const Cell& cell, const Column& column, const TimeUnit& unit, const Format& format) {
  if (std::holds_alternative<NotMeasured>(cell)) return "n/a";
  if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
  // The last of a double's 17 digits are mostly rounding errors, and only a program needs them.
  std::string number =
      is_plain_double(cell, column) ? fmt::format("{:.15g}", std::get<double>(cell)) : number_text(cell, column, unit);
  return format.group_digits && column.quantity != Quantity::id && number.find('e') == std::string::npos
             ? group_digits(std::move(number))
             : number;
}

}  // namespace frametap::inline output
