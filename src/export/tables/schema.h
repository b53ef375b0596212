// A capture as a SQLite database. docs/sql.md describes the schema, which users' queries depend on.
#pragma once

#include <cstdio>
#include <set>
#include <string>

#include "analysis/selection.h"
#include "sql/database.h"

namespace frametap::inline exports {

/// A scratch database with the tables and views, and no rows.
sql::Database empty_database();

/// Those that users are meant to query.
std::vector<std::string> table_names();

/// Whether any of these tables holds what ImportOptions::skips_arguments leaves out.
bool has_arguments(const std::set<std::string>& tables);

/// `wanted` names the tables to fill. Without it, all are.
void fill_database(const sql::Database& database, const CaptureReader& reader, const Filter& filter,
                   const std::set<std::string>* wanted = nullptr);

void write_database(const CaptureReader& reader, const Filter& filter, std::FILE* out);

}  // namespace frametap::inline exports
