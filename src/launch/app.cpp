#include "launch/app.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include "base/text.h"

namespace frametap::inline launch {

App::App(const std::string& program, const std::vector<std::string>& command, const Environment& environment,
         const Signals& signals, const std::optional<OutputWatch>& watch)
    : name_(command.front()), strangers_(descendants()) {
  // Orphans come to us, so that they can be waited for and ended.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment.entries());

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail("cannot start {}: {}.", name_, describe_errno(errno));
  }
  link_ = Descriptor(ends[0]);
  const Descriptor childs_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) fail("cannot start {}: {}.", name_, describe_errno(errno));
  if (pid_ > 0) return;

  close(link_.release());
  char go = 0;
  if (recv(childs_end.get(), &go, 1, 0) == 1) {
    signals.restore();
    if (watch) watch->redirect();
    // Unlike execve, this runs a script that has no #! line, as a shell does.
    execvpe(program.c_str(), arguments.data(), variables.data());
    const int error = errno;
    send(childs_end.get(), &error, sizeof error, MSG_NOSIGNAL);
  }
  _exit(127);
}

App::~App() {
  if (!link_.is_open()) return;
  close(link_.release());
  waitpid(pid_, nullptr, 0);
}

void App::start() {
  send(link_.get(), "", 1, MSG_NOSIGNAL);
  int error = 0;
  if (recv(link_.get(), &error, sizeof error, 0) != sizeof error) {
    link_ = Descriptor();
    return;
  }
  if (error == ENOENT) {
    throw LaunchError(fmt::format("cannot run {}: the interpreter or dynamic linker that it names is missing.", name_),
                      127);
  }
  throw LaunchError(fmt::format("cannot run {}: {}.{}", name_, describe_errno(error),
                                error == EACCES ? " Check that it is a program and has execute permission." : ""),
                    126);
}

void App::reap() {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
    if (ended == pid_) status_ = status;
    if (witness_ && ended == witness_->pid()) witness_->forget();
  }
}

std::vector<RunningProcess> App::processes() const {
  std::vector<RunningProcess> others = strangers_;
  if (witness_) others.push_back({witness_->pid(), ""});
  return descendants(others);
}

std::uint64_t App::take_group_signals() {
  const std::uint64_t signals = witness_ ? witness_->signals() : 0;
  // Nothing but its end clears a process's pending signals from outside.
  if (!witness_ || signals != 0) witness_.emplace();
  return signals;
}

bool App::has_left_group() const { return !status_ && getpgid(pid_) != getpgrp(); }

bool App::has_process(pid_t pid) const {
  const std::vector<RunningProcess> running = processes();
  return pid == pid_ || std::any_of(running.begin(), running.end(), [pid](const auto& p) { return p.pid == pid; });
}

void App::signal_first(int number) const {
  if (!status_) kill(pid_, number);
}

void App::signal_all(int number, bool spares_group) const {
  signal_first(number);
  for (const RunningProcess& process : processes()) {
    if (process.pid != pid_ && !(spares_group && getpgid(process.pid) == getpgrp())) kill(process.pid, number);
  }
}

}  // namespace frametap::inline launch
