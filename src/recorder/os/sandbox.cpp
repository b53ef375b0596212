#include "recorder/os/sandbox.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/stacks/timers.h"

namespace frametap::recorder {
namespace {

void stop_for_sandbox() {
  const char* choice = find_variable(environ, "FRAMETAP_SECCOMP");
  if (choice != nullptr && compare(choice, "record") == 0) return;
  store_text(wire::Topic::sandboxed, {program_invocation_short_name});
  stop_timers(nullptr);
  recording.phase.store(Phase::sandboxed);
}

}  // namespace

// Libraries test for seccomp with calls that must fail: a null filter, or flags on strict mode.
void check_prctl_for_sandbox(const Word* arguments) {
  if (static_cast<int>(arguments[0]) != PR_SET_SECCOMP) return;
  if (static_cast<int>(arguments[1]) == SECCOMP_MODE_STRICT || arguments[2] != 0) stop_for_sandbox();
}

void check_syscall_for_sandbox(const Word* arguments) {
  if (arguments[0] == SYS_prctl) return check_prctl_for_sandbox(arguments + 1);
  if (arguments[0] != SYS_seccomp) return;
  const auto operation = static_cast<unsigned>(arguments[1]);
  if ((operation == SECCOMP_SET_MODE_STRICT && static_cast<unsigned>(arguments[2]) == 0) ||
      (operation == SECCOMP_SET_MODE_FILTER && arguments[3] != 0)) {
    stop_for_sandbox();
  }
}

}  // namespace frametap::recorder
