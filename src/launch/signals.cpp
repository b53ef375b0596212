#include "launch/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "base/error.h"

namespace frametap::inline launch {

Signals::Signals() {
  // If SIGCHLD were ignored, the app's exit status would be thrown away.
  struct sigaction by_default {};
  sigaction(SIGCHLD, &by_default, &original_child_action_);

  sigset_t taken;
  sigemptyset(&taken);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF,
                           SIGIO, SIGPWR, SIGXCPU, SIGPIPE, SIGXFSZ}) {
    sigaddset(&taken, number);
  }
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) sigaddset(&taken, number);
  // Under nohup, a hangup is nobody's business.
  struct sigaction on_hangup {};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler == SIG_IGN) sigdelset(&taken, SIGHUP);
  sigprocmask(SIG_BLOCK, &taken, &original_mask_);
  events_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!events_.is_open()) fail("cannot watch for signals: {}.", describe_errno(errno));
}

Signals::~Signals() {
  while (next()) {
  }
  restore();
}

std::optional<Signals::Received> Signals::next() {
  signalfd_siginfo info{};
  while (read(events_.get(), &info, sizeof info) == sizeof info) {
    const auto number = static_cast<int>(info.ssi_signo);
    // These two come from frametap's own writes, which report the error themselves.
    if (number != SIGPIPE && number != SIGXFSZ)
      return Received{number, info.ssi_code == SI_KERNEL && number != SIGHUP, static_cast<pid_t>(info.ssi_pid)};
  }
  return std::nullopt;
}

void Signals::restore() const {
  sigaction(SIGCHLD, &original_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

}  // namespace frametap::inline launch
