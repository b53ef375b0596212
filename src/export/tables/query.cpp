#include "export/tables/query.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "export/tables/schema.h"
#include "sql/statistics.h"

namespace frametap::inline exports {
namespace {

std::string columns_of(const sql::Database& database, const std::string& table) {
  sql::Statement column(database, "SELECT name FROM pragma_table_info(?)");
  column.bind(1, std::string_view(table));
  std::vector<std::string> names;
  while (column.step()) names.emplace_back(column.text(0));
  return fmt::format("{}({})", table, join(names, ", "));
}

[[noreturn]] void refuse_query(const sql::Database& database, std::string_view text, const std::string& cause) {
  // An older export has fewer.
  std::vector<std::string> tables = table_names(), named;
  std::erase_if(tables, [&](const std::string& table) { return columns_of(database, table).ends_with("()"); });
  for (const std::string& table : tables) {
    if (cause.starts_with("no such column") && lower_case(text).find(table) != std::string::npos)
      named.push_back(columns_of(database, table));
  }
  if (cause.find("column") != std::string::npos && cause.find(" capture") != std::string::npos &&
      columns_of(database, "frames").find("capture") == std::string::npos)
    fail("the query failed: {}. The tables have that column for several captures, or with --all-runs.",
         printable(cause));
  if (!named.empty()) fail("the query failed: {}. The columns are:\n{}", printable(cause), join(named, "\n"));
  const bool is_lost = cause.starts_with("no such table") || trim(text).starts_with('.');
  fail("the query failed: {}.{}", printable(cause),
       is_lost ? fmt::format(" The tables are {}.", join(tables, ", ")) : "");
}

/// SQLite does not tell of a table that a statement reads only through USING, so any that it names is taken to be read.
std::set<std::string> tables_named_in(const sql::Database& database, const std::string& text) {
  std::vector<std::string> named;
  for (sql::Statement table(database, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')");
       table.step();) {
    if (lower_case(text).find(table.text(0)) != std::string::npos) named.emplace_back(table.text(0));
  }
  std::set<std::string> read;
  const auto note_table = [](void* tables, int action, const char* table, const char*, const char*, const char*) {
    if (action == SQLITE_READ && table != nullptr) static_cast<std::set<std::string>*>(tables)->insert(table);
    return SQLITE_OK;
  };
  sqlite3_set_authorizer(database.handle(), note_table, &read);
  for (const std::string& table : named) const sql::Statement all_of_it(database, "SELECT * FROM " + csv_quoted(table));
  sqlite3_set_authorizer(database.handle(), nullptr, nullptr);
  return read;
}

void bind_all(sql::Statement& statement, const Parameters& parameters) {
  std::size_t used = 0;
  for (int at = 1; at <= sqlite3_bind_parameter_count(statement.handle()); ++at) {
    const char* name = sqlite3_bind_parameter_name(statement.handle(), at);
    const auto named = name != nullptr ? parameters.by_name.find(name + 1) : parameters.by_name.end();
    if (named == parameters.by_name.end() && used == parameters.in_turn.size())
      fail("the query's parameter {} has no value. From the command line, --param gives it one.",
           name != nullptr ? name : std::to_string(at));
    const Cell& value = named != parameters.by_name.end() ? named->second : parameters.in_turn[used++];
    if (const auto* whole = std::get_if<std::int64_t>(&value)) statement.bind(at, *whole);
    if (const auto* real = std::get_if<double>(&value)) statement.bind(at, *real);
    if (const auto* text = std::get_if<std::string>(&value)) statement.bind(at, std::string_view(*text));
  }
  if (used < parameters.in_turn.size())
    fail("the query takes {}, and was given {}.", counted(used, "value"), parameters.in_turn.size());
}

Cell cell_in(const sql::Statement& statement, int column) {
  switch (sqlite3_column_type(statement.handle(), column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return to_cell(statement.integer(column));
    case SQLITE_FLOAT: {
      const double value = sqlite3_column_double(statement.handle(), column);
      if (value == std::round(value) && std::abs(value) < 1e14) return Decimal{value, 1};
      return std::isfinite(value) ? Cell(value) : Cell(value > 0 ? "Inf" : "-Inf");
    }
    case SQLITE_BLOB: {
      std::string digits;
      for (const char byte : statement.text(column)) digits += fmt::format("{:02X}", static_cast<unsigned char>(byte));
      return digits;
    }
    default:
      return std::string(statement.text(column));
  }
}

}  // namespace

Query::Query(sql::Database& database, std::string text, const Parameters& parameters)
    : database_(database), text_(std::move(text)), tables_{tables_named_in(database, text_)} {
  sql::add_statistics(database);
  for (const char* word : {"calls", "draws", "natural"})
    tables_.counts_calls_of_frames |= lower_case(text_).find(word) != std::string::npos;
  const auto refuse_changes = [](void* tables, int action, const char*, const char* column, const char*, const char*) {
    // A star reads the columns that the text does not name.
    if (action == SQLITE_READ && column != nullptr && std::string_view(column) == "draws")
      static_cast<TablesRead*>(tables)->counts_calls_of_frames = true;
    return action == SQLITE_ATTACH || action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT ? SQLITE_DENY
                                                                                                 : SQLITE_OK;
  };
  // Otherwise a misspelt column in double quotes is taken for text.
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  const sql::Complaint usual = database.complain_with([this](int code, const std::string& cause) {
    if (code != SQLITE_AUTH) refuse_query(database_, text_, cause);
    fail(
        "a query can only read the capture. To add tables or attach others, open `frametap export --type sqlite` in "
        "sqlite3.");
  });
  sqlite3_set_authorizer(database.handle(), refuse_changes, &tables_);
  sql::Statement& statement = statement_.emplace(database, text_);
  sqlite3_set_authorizer(database.handle(), nullptr, nullptr);
  if (statement.handle() == nullptr) fail("the query is empty. Try 'select name, calls from totals'.");
  if (sqlite3_stmt_readonly(statement.handle()) == 0 || sqlite3_column_count(statement.handle()) == 0)
    database.complain(SQLITE_AUTH);
  if (const std::string_view rest = statement.rest(); sql::Statement(database, rest).handle() != nullptr)
    fail("query runs one statement, and was given several. Join them with WITH or UNION ALL.");
  bind_all(statement, parameters);
  database.complain_with(usual);
}

bool Query::next(Row& row) {
  if (!statement_ || !statement_->step()) return false;
  row.resize(static_cast<std::size_t>(sqlite3_column_count(statement_->handle())));
  for (std::size_t column = 0; column < row.size(); ++column)
    row[column] = cell_in(*statement_, static_cast<int>(column));
  return true;
}

Table Query::run() {
  database_.complain_with([](int, const std::string& cause) { fail("the query failed: {}.", printable(cause)); });
  Row first;
  const bool has_any = next(first);
  Table table;
  std::set<std::string> taken;
  sqlite3_stmt* handle = statement_ ? statement_->handle() : nullptr;
  for (int column = 0; column < sqlite3_column_count(handle); ++column) {
    // JSON has room for each key only once.
    const std::string asked = valid_utf8(sqlite3_column_name(handle, column));
    std::string name = asked;
    for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}:{}", asked, number);
    const char* declared = sqlite3_column_decltype(handle, column);
    const std::string_view type = declared != nullptr ? declared : "";
    // The views work the category out, so SQLite knows no type for it.
    const bool is_text = type == "TEXT" || (declared == nullptr && asked == "category") ||
                         (has_any && std::holds_alternative<std::string>(first[static_cast<std::size_t>(column)]));
    const bool is_id = asked.ends_with("id") || asked == "frame";
    table.columns.push_back({name, is_text ? Quantity::text
                                   : is_id ? Quantity::id
                                   : !has_any && (type == "INTEGER" || lower_case(asked).starts_with("count("))
                                       ? Quantity::count
                                       : Quantity::value});
  }
  table.next_row = [this, has_any, first, is_first = true](Row& row) mutable {
    if (!std::exchange(is_first, false)) return next(row);
    row = first;
    return has_any;
  };
  return table;
}

}  // namespace frametap::inline exports
