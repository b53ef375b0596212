#include "export/tables/inserter.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace frametap::inline exports {

void Inserter::finish() {
  if (rows_ == 0) return;
  if (!statement_ || rows_ != rows_at_once) {
    const std::string row = fmt::format("({})", join(std::vector<std::string>(cells_.size() / rows_, "?"), ","));
    statement_.emplace(database_, fmt::format("INSERT INTO {} VALUES {}", table_, join(std::vector(rows_, row), ",")));
  }
  sql::Statement& statement = *statement_;
  int parameter = 0;
  for (Cell& cell : cells_) {
    ++parameter;
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
      statement.bind(parameter, *whole);
    } else if (auto* text = std::get_if<std::string>(&cell)) {
      *text = valid_utf8(*text);
      statement.bind(parameter, std::string_view(*text));
    } else if (const auto* real = std::get_if<double>(&cell)) {
      statement.bind(parameter, *real);
    } else if (const auto* decimal = std::get_if<Decimal>(&cell)) {
      const double scale = std::pow(10.0, decimal->places);
      statement.bind(parameter, std::round(decimal->value * scale) / scale);
    } else if (const auto* fraction = std::get_if<Fraction>(&cell)) {
      statement.bind(parameter, static_cast<double>(fraction->numerator) / static_cast<double>(fraction->denominator));
    } else {
      statement.bind(parameter, std::nullopt);
    }
  }
  statement.step();
  cells_.clear();
  rows_ = 0;
}

}  // namespace frametap::inline exports
