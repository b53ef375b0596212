#include "system/git.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/file.h"
#include "base/text.h"

namespace frametap::inline system {

std::string git_commit(const std::string& folder) {
  const std::vector<std::string> command = {"git",    "--no-optional-locks", "-C",       folder,
                                            "status", "--porcelain=v2",      "--branch", "-uno"};
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const Descriptor reading(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "git", &actions, nullptr, c_strings(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) return "";

  std::string output;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(reading.get(), buffer.data(), buffer.size())) > 0;)
    output.append(buffer.data(), static_cast<std::size_t>(count));
  waitpid(child, nullptr, 0);

  constexpr std::string_view heading = "# branch.oid ";
  std::string commit;
  bool is_dirty = false;
  for (const std::string& line : split(output, '\n')) {
    if (line.starts_with(heading) && !line.ends_with("(initial)")) commit = line.substr(heading.size());
    is_dirty = is_dirty || (!line.empty() && !line.starts_with('#'));
  }
  return is_dirty && !commit.empty() ? commit + "-dirty" : commit;
}

}  // namespace frametap::inline system
