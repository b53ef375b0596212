#include "capture/supervisor.h"

#include <sys/wait.h>

#include <cstring>

#include "base/message.h"
#include "base/text.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds time_to_end = 3s;
/// How long a wait may last before frametap says what it is waiting for.
constexpr Nanoseconds patience = 2s;
/// Sooner than this, a second interrupt is an echo: `timeout` signals both its child and the process group.
constexpr Nanoseconds shortest_repeat = 300ms;
constexpr Nanoseconds longest_repeat = 10s;

}  // namespace

void Supervisor::end_app(int signal, Nanoseconds now) {
  app_.reap();
  ended_at_limit_ = !app_.status();
  app_.signal_all(signal);
  kill_at_ = now + time_to_end;
}

void Supervisor::pass_on(Signals::Received signal, Nanoseconds now) {
  if (signal.number == SIGUSR1 || signal.number == SIGUSR2) return app_.signal_first(signal.number);
  const Nanoseconds since_last = interrupted_at_ ? now - *interrupted_at_ : Nanoseconds::max();
  if (since_last < shortest_repeat) return;
  if (signal.number == SIGINT && since_last < longest_repeat) {
    kill_at_ = now;
  } else if (!signal.from_terminal) {
    app_.signal_all(signal.number);
  }
  interrupted_at_ = now;
}

void Supervisor::check_leftovers(Nanoseconds now) {
  if (!first_ended_at_) first_ended_at_ = now;
  const std::vector<RunningProcess> left =
      waits_for_all_ || kill_at_ ? app_.processes() : std::vector<RunningProcess>();
  // After an interrupt, a daemon that did not get it or ignores it must not hold the capture up.
  const bool gives_up = interrupted_at_ && !kill_at_ && now - std::max(*interrupted_at_, *first_ended_at_) > 1s;
  const bool cannot_kill = kill_at_ && now - *kill_at_ > time_to_end;
  is_over_ = left.empty() || gives_up || cannot_kill;
  if (is_over_ || kill_at_ || now - *first_ended_at_ < patience || std::exchange(has_named_leftovers_, true)) return;
  say(
      fmt::format("the app has ended, but left {} running, such as {} ({}). Waiting for that too.\n"
                  "Ctrl-C stops waiting, and --wait primary never waits.",
                  counted(left.size(), "process"), left.front().name, left.front().pid));
}

void Supervisor::update(Nanoseconds now) {
  while (const std::optional<Signals::Received> signal = signals_.next()) {
    if (signal->number == SIGCHLD) {
      app_.reap();
    } else {
      pass_on(*signal, now);
    }
    next_check_ = now;
  }
  if (now < next_check_) return;
  next_check_ = now + 200ms;

  if (kill_at_ && now >= *kill_at_) app_.signal_all(SIGKILL);
  if (app_.status()) {
    check_leftovers(now);
  } else if (interrupted_at_ && now - *interrupted_at_ > patience && !std::exchange(has_offered_kill_, true)) {
    say("the app is still running. Ctrl-C twice in a row kills it, and keeps the capture.");
  }
}

int Supervisor::exit_status() const {
  const int status = *app_.status();
  if (ended_at_limit_) return 0;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string Supervisor::ending() const {
  const int status = *app_.status();
  if (ended_at_limit_) return "by frametap, at the end of the window";
  if (WIFSIGNALED(status)) return fmt::format("by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  return fmt::format("with exit status {}", WEXITSTATUS(status));
}

}  // namespace frametap
