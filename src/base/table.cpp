#include "base/table.h"

#include <optional>
#include <utility>

namespace frametap::inline base {

RowSource rows_from(std::vector<Row> rows) {
  return [rows = std::move(rows), next = std::size_t{0}](Row& row) mutable {
    if (next == rows.size()) return false;
    row = std::move(rows[next++]);
    return true;
  };
}

bool has_rows(RowSource& rows) {
  Row first;
  if (!rows(first)) {
    rows = rows_from({});
    return false;
  }
  rows = [waiting = std::optional(std::move(first)), rest = std::move(rows)](Row& row) mutable {
    if (!waiting) return rest(row);
    row = std::move(*waiting);
    waiting.reset();
    return true;
  };
  return true;
}

RowSource first_rows(RowSource rows, std::uint64_t count) {
  return [rows = std::move(rows), left = count](Row& row) mutable {
    if (left == 0) return false;
    --left;
    return rows(row);
  };
}

}  // namespace frametap::inline base
