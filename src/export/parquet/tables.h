// A capture's tables as Parquet files, with the columns that they have in SQL and then `capture`.
#pragma once

#include "export/tables/plain_tables.h"

namespace frametap::parquet {

/// Starts the file of a table, and returns what takes its bytes. Two threads may call it at once.
using FileMaker = std::function<std::function<void(std::string_view)>(const std::string& table)>;

/// Those that have rows. `captures` is last.
void write_tables(const CaptureLabel& label, const CaptureReader& reader, const Filter& filter, const FileMaker& make);
void write_skipped(const CaptureLabel& label, const std::string& why, const FileMaker& make);
/// Every table, with its columns and no rows.
void write_empty_tables(const FileMaker& make);

}  // namespace frametap::parquet
