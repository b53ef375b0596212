#include "import/nsys/tables.h"

#include <fmt/format.h>

#include "base/text.h"

namespace frametap::nsys {

Tables::Tables(const std::string& path) : database_(sql::Database::read_only(path)) {
  sqlite3_limit(database_.handle(), SQLITE_LIMIT_LENGTH, 64 << 20);
  bool has_key = false;
  // Views and virtual tables have no page of their own, and computed columns are hidden. All could run for ever.
  for (Row row(database_,
               "SELECT t.name, c.name, c.pk FROM sqlite_master t, pragma_table_xinfo(t.name) c "
               "WHERE t.type = 'table' AND t.rootpage > 0 AND c.hidden = 0");
       row.step();) {
    tables_[std::string(row.text(0))].insert(lower_case(row.text(1)));
    has_key = has_key || (row.text(0) == "StringIds" && row.text(1) == "id" && row.integer(2) == 1);
  }
  if (!has("StringIds", "id") || !has("StringIds", "value")) return;
  look_up_.emplace(database_, fmt::format("SELECT value FROM StringIds WHERE {} = ?", has_key ? "id" : "rowid"));
  if (has_key) return;
  auto& rows = rows_of_ids_.emplace();
  for (Row row(database_, "SELECT id, rowid FROM StringIds"); row.step();)
    rows.emplace(row.integer(0).value_or(-1), row.integer(1).value_or(-1));
}

std::vector<std::string> Tables::names_with(std::string_view prefix) const {
  std::vector<std::string> names;
  for (const auto& [name, columns] : tables_) {
    if (name.starts_with(prefix)) names.push_back(name);
  }
  return names;
}

bool Tables::has(const std::string& table, const std::string& column) const {
  const auto found = tables_.find(table);
  return found != tables_.end() && found->second.contains(lower_case(column));
}

bool Tables::has_rows(const std::string& table) const {
  return tables_.contains(table) && Row(database_, select(table, {""})).step();
}

std::string Tables::select(const std::string& table, const std::vector<const char*>& columns) const {
  // SQL quotes a name as CSV does.
  std::vector<std::string> terms;
  for (const char* column : columns) terms.push_back(has(table, column) ? csv_quoted(column) : "NULL");
  return fmt::format("SELECT {} FROM {}", join(terms, ", "), csv_quoted(table));
}

std::optional<std::string> Tables::find_text(std::optional<std::int64_t> id) const {
  if (!id || !look_up_) return std::nullopt;
  if (rows_of_ids_ && !rows_of_ids_->contains(*id)) return std::nullopt;
  look_up_->bind(1, rows_of_ids_ ? rows_of_ids_->at(*id) : *id);
  if (!look_up_->step()) return std::nullopt;
  std::string value(look_up_->text(0));
  sqlite3_reset(look_up_->handle());
  return value;
}

std::string Tables::text(std::optional<std::int64_t> id) const {
  return find_text(id).value_or(id ? fmt::format("(name {})", *id) : "(no name)");
}

}  // namespace frametap::nsys
