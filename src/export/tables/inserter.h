// Adds rows to a table, many with each statement, which is three times as fast as one by one.
#pragma once

#include <mutex>

#include "export/tables/row_sink.h"
#include "sql/database.h"

namespace frametap::inline exports {

/// Several threads may each have one for the same database.
class Inserter final : public RowSink {
 public:
  /// Unless it is empty, `capture` is the last cell of each row.
  Inserter(const sql::Database& database, std::string table, std::string capture)
      : database_(database), table_(std::move(table)), capture_(std::move(capture)) {}
  ~Inserter() override;

  void end_row() override {
    if (++rows_ == rows_at_once) finish();
  }
  void finish();

  /// A connection serves one thread at a time.
  static inline std::mutex turn;

 private:
  static constexpr std::size_t rows_at_once = 64;

  const sql::Database& database_;
  std::string table_;
  std::string capture_;
  std::size_t rows_ = 0;
  std::optional<sql::Statement> statement_;
};

}  // namespace frametap::inline exports
