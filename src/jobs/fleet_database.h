// Puts many captures into one database.
#pragma once

#include "export/tables/schema.h"
#include "jobs/fleet.h"

namespace frametap::inline jobs {

/// Without `wanted`, all tables are filled. It finishes the database.
void fill_with_fleet(const CaptureDatabase& database, Fleet& fleet, const TablesRead* wanted = nullptr);
void fill_with_one(const CaptureDatabase& database, const CaptureReader& reader, const InputChoice& input,
                   const TablesRead* wanted = nullptr);

}  // namespace frametap::inline jobs
