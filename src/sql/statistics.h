// The aggregates median, percentile and stddev, which SQLite lacks.
#pragma once

#include "sql/database.h"

namespace frametap::sql {

void add_statistics(const Database& database);

}  // namespace frametap::sql
