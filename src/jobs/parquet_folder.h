// A folder of Parquet files, FOLDER/TABLE/FINGERPRINT.parquet, to which many machines may add at once.
//
// A capture's files get their names only once all are written, and that of the table `captures` gets its name last. So
// a capture is there if that one is, and two machines that add the same capture write the same files.
#pragma once

#include "jobs/fleet.h"

namespace frametap::inline jobs {

/// Returns the exit status. With `overwrite`, captures that are there are written again.
int add_to_parquet_folder(Fleet& fleet, const std::string& folder, bool overwrite);

}  // namespace frametap::inline jobs
