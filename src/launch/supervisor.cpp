#include "launch/supervisor.h"

#include <sys/wait.h>

#include <cstring>

#include <fmt/format.h>
#include "base/message.h"
#include "base/text.h"

namespace frametap::inline launch {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds time_to_end = 3s;
/// How long a wait may last before frametap says what it is waiting for.
constexpr Nanoseconds patience = 2s;
/// Sooner than this, a second interrupt is an echo: `timeout` signals both its child and the process group.
constexpr Nanoseconds shortest_repeat = 300ms;
constexpr Nanoseconds longest_repeat = 10s;
/// How long after frametap the rest of its group may get a signal. `timeout` and systemd send theirs one by one.
constexpr Nanoseconds time_to_reach_group = 20ms;

}  // namespace

void Supervisor::end_app(int signal, Nanoseconds now) {
  app_.reap();
  ended_at_limit_ = !app_.status();
  app_.signal_all(signal);
  kill_at_ = now + time_to_end;
}

void Supervisor::pass_on(Signals::Received signal, bool went_to_group, Nanoseconds now) {
  const bool has_it_already = signal.from_terminal || (went_to_group && !app_.has_left_group());
  if (signal.number != SIGINT && signal.number != SIGTERM && signal.number != SIGHUP && signal.number != SIGQUIT) {
    if (!has_it_already) app_.signal_first(signal.number);
    return;
  }
  const bool is_repeat = std::exchange(last_signal_, signal.number) == signal.number;
  const Nanoseconds since_last = is_repeat ? now - *interrupted_at_ : Nanoseconds::max();
  // An app that handles Ctrl-C, as a debugger or an interpreter does, decides for itself.
  if (signal.number == SIGINT && since_last >= shortest_repeat && since_last < longest_repeat && app_.ignores(SIGINT)) {
    kill_at_ = now;
  } else if (!has_it_already) {
    app_.signal_all(signal.number, went_to_group);
  }
  interrupted_at_ = now;
  has_new_interrupt_ = true;
  got_ctrl_c_ = signal.number == SIGINT && signal.from_terminal;
}

void Supervisor::pass_on_held(Nanoseconds now) {
  // The witness may get a signal just before frametap reads its own.
  if (now - group_signalled_at_ > time_to_reach_group * 3) group_signals_ = 0;
  if (const std::uint64_t signals = app_.take_group_signals()) group_signals_ |= signals, group_signalled_at_ = now;
  for (const Signals::Received signal : std::exchange(held_, {}))
    pass_on(signal, (group_signals_ >> (signal.number - 1) & 1) != 0, now);
}

void Supervisor::check_leftovers(Nanoseconds now) {
  if (!first_ended_at_) first_ended_at_ = now;
  const std::vector<RunningProcess> left = app_.processes();
  // After an interrupt, a daemon that did not get it or ignores it must not hold the capture up.
  const bool gives_up = interrupted_at_ && !kill_at_ && now - std::max(*interrupted_at_, *first_ended_at_) > 1s;
  const bool cannot_kill = kill_at_ && now - *kill_at_ > time_to_end;
  const bool leaves_daemons = has_only_daemons_ && !kill_at_ && now - *first_ended_at_ > 1s;
  is_over_ = left.empty() || !(waits_for_all_ || kill_at_) || gives_up || cannot_kill || leaves_daemons;
  if (is_over_) left_running_ = left;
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
    } else if (signal->from_terminal || !app_.has_process(signal->sender)) {
      if (held_.empty()) held_since_ = now;
      held_.push_back(*signal);
    }  // Otherwise the app has signalled its whole process group, or its parent.
    next_check_ = now;
  }
  if (!held_.empty() && now - held_since_ < time_to_reach_group) return;
  // With nothing held, this forgets the signals that need no passing on.
  if (!held_.empty() || now >= next_check_) pass_on_held(now);
  if (now < next_check_) return;
  next_check_ = now + 200ms;

  if (kill_at_ && now >= *kill_at_) app_.signal_all(SIGKILL);
  if (app_.status()) {
    check_leftovers(now);
  } else if (got_ctrl_c_ && app_.ignores(SIGINT) && !std::exchange(has_offered_kill_, true)) {
    say("the app ignores Ctrl-C. Press it again to kill the app and keep the capture.");
  }
}

bool Supervisor::has_app_crashed() const {
  if (!has_app_failed() || ended_at_limit_) return false;
  // A crash on the way out is still one.
  const int signal = exit_status() - 128;
  return !is_interrupted() || signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL ||
         signal == SIGFPE;
}

int Supervisor::exit_status() const {
  const int status = *app_.status();
  if (ended_at_limit_) return 0;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool Supervisor::ended_by_ctrl_c() const {
  return got_ctrl_c_ && WIFSIGNALED(*app_.status()) && exit_status() == 128 + SIGINT;
}

ExitStatus Supervisor::ending() const {
  using enum ExitStatus::Kind;
  const int status = *app_.status();
  if (ended_at_limit_) return {window_ended};
  return WIFSIGNALED(status) ? ExitStatus{signalled, WTERMSIG(status)} : ExitStatus{exited, WEXITSTATUS(status)};
}

}  // namespace frametap::inline launch
