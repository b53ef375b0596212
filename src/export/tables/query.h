// One statement of the user's, which may only read.
#pragma once

#include <set>
#include <string>

#include "base/table.h"
#include "sql/database.h"

namespace frametap::inline exports {

class Query {
 public:
  /// Fails on anything but one sound statement. The tables may still be empty.
  Query(sql::Database& database, std::string text);

  /// Those behind its views too.
  [[nodiscard]] const std::set<std::string>& tables() const { return tables_; }

  /// The rows refer to this query.
  Table run();

 private:
  bool next(Row& row);

  sql::Database& database_;
  std::string text_;
  std::set<std::string> tables_;
  std::optional<sql::Statement> statement_;
};

}  // namespace frametap::inline exports
