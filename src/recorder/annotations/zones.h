// The functions behind <frametap/frametap.h> and the Python package's zones.
#pragma once

#include "recorder/core/abi.h"

namespace frametap::recorder {

/// What the header's prctl is sent to, if these are its arguments. Otherwise null.
void* answer_for_prctl(const Word* arguments);

}  // namespace frametap::recorder
