// A process that restricts its own system calls may be killed for the recorder's, so the recorder stops first.
#pragma once

#include "recorder/core/abi.h"

namespace frametap::recorder {

/// Both look at the arguments of a call that is about to be made.
void check_prctl_for_sandbox(const Word* arguments);
void check_syscall_for_sandbox(const Word* arguments);

}  // namespace frametap::recorder
