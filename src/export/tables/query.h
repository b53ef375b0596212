// One statement of the user's, which may only read.
#pragma once

#include <set>
#include <string>

#include "base/table.h"
#include "export/tables/schema.h"
#include "sql/database.h"

namespace frametap::inline exports {

/// The values for a statement's ? in turn, or by name for its :NAME. They must outlive the query.
struct Parameters {
  std::vector<Cell> in_turn;
  std::map<std::string, Cell> by_name;
};

class Query {
 public:
  /// Fails on anything but one sound statement. The tables may still be empty.
  Query(sql::Database& database, std::string text, const Parameters& parameters);

  /// Those behind its views too.
  [[nodiscard]] const TablesRead& tables() const { return tables_; }

  /// The rows refer to this query.
  Table run();

 private:
  bool next(Row& row);

  sql::Database& database_;
  std::string text_;
  TablesRead tables_;
  std::optional<sql::Statement> statement_;
};

}  // namespace frametap::inline exports
