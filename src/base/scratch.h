// Room on disk for what does not fit in memory.
#pragma once

#include <string>

#include "base/file.h"

namespace frametap::inline base {

/// That of TMPDIR, or /tmp.
std::string scratch_folder();

/// It has no name, so nothing is left behind. It is in memory if the folder takes no files.
Descriptor scratch_file();

[[noreturn]] void fail_for_scratch(const std::string& cause);

}  // namespace frametap::inline base
