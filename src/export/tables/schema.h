// Captures as a SQLite database. docs/sql.md describes the schema, which users' queries depend on.
#pragma once

#include <cstdio>
#include <set>

#include "export/tables/plain_tables.h"
#include "sql/database.h"

namespace frametap::inline exports {

/// What a query needs, so that nothing else is worked out.
struct TablesRead {
  std::set<std::string> names;
  bool counts_calls_of_frames = false;

  /// Whether any of them holds what ImportOptions::skips_arguments leaves out.
  [[nodiscard]] bool has_arguments() const;
};

/// It is in a scratch file. Several threads may add to it at once.
class CaptureDatabase {
 public:
  /// With `holds_many`, each table has the column `capture`.
  explicit CaptureDatabase(bool holds_many);

  /// Without `wanted`, all tables are filled.
  void add(const CaptureLabel& label, const CaptureReader& reader, const Filter& filter,
           const TablesRead* wanted = nullptr) const;
  void add_skipped(const CaptureLabel& label, const std::string& why) const;
  void finish() const;
  /// Once it is finished.
  void write(std::FILE* out) const;

  sql::Database database;

 private:
  void add_to_captures(const Row& row) const;

  bool holds_many_;
};

/// Those that users are meant to query.
std::vector<std::string> table_names();

}  // namespace frametap::inline exports
