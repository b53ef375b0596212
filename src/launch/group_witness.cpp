#include "launch/group_witness.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/format.h>
#include <array>
#include <csignal>

#include "base/text.h"
#include "system/process_tree.h"
#include "wire/channel.h"

namespace frametap::inline launch {

GroupWitness::GroupWitness() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Descriptor reading(ends[0]);
  input_ = Descriptor(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, reading.get(), STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
  const std::vector<std::string> command = {"cat"};
  // For a frametap further out, to which this one is an app.
  const std::vector<std::string> variables = {fmt::format("{}={}", wire::channel_variable, wire::no_channel)};
  if (posix_spawn(&pid_, "/bin/cat", &actions, nullptr, c_strings(command).data(), c_strings(variables).data()) != 0)
    forget();
  posix_spawn_file_actions_destroy(&actions);
}

GroupWitness::~GroupWitness() {
  if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

std::uint64_t GroupWitness::signals() const { return pid_ > 0 ? pending_signals(pid_) : 0; }

}  // namespace frametap::inline launch
