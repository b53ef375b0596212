#include "export/tables/inserter.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace frametap::inline exports {

Inserter::~Inserter() {
  const std::lock_guard lock(turn);
  statement_.reset();
}

void Inserter::finish() {
  if (rows_ == 0) return;
  std::vector<Cell>& all = cells();
  const std::lock_guard lock(turn);
  if (!statement_ || rows_ != rows_at_once) {
    std::vector<std::string> values(all.size() / rows_, "?");
    if (!capture_.empty()) values.push_back("'" + join(split(capture_, '\''), "''") + "'");
    const std::string row = fmt::format("({})", join(values, ","));
    statement_.emplace(database_, fmt::format("INSERT INTO {} VALUES {}", table_, join(std::vector(rows_, row), ",")));
  }
  sql::Statement& statement = *statement_;
  int parameter = 0;
  for (Cell& cell : all) {
    ++parameter;
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
      statement.bind(parameter, *whole);
    } else if (auto* text = std::get_if<std::string>(&cell)) {
      *text = valid_utf8(*text);
      statement.bind(parameter, std::string_view(*text));
    } else if (const std::optional<double> number = number_in(cell)) {
      statement.bind(parameter, *number);
    } else {
      statement.bind(parameter, std::nullopt);
    }
  }
  statement.step();
  all.clear();
  rows_ = 0;
}

}  // namespace frametap::inline exports
