#include "system/command.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "system/parting_signal.h"

namespace frametap::inline system {
namespace {

using namespace std::chrono_literals;

std::string all_of(const Descriptor& file) {
  std::string text(static_cast<std::size_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0)), '\0');
  return read_at(file, 0, {reinterpret_cast<std::uint8_t*>(text.data()), text.size()}) ? text : "";
}

[[noreturn]] void become(const std::vector<std::string>& command, const std::string& folder, int output, int errors) {
  setsid();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "PWD"}) unsetenv(name);
  if (chdir(folder.c_str()) == 0) execvp(command.front().c_str(), c_strings(command).data());
  dprintf(STDERR_FILENO, "cannot run %s in %s: %s\n", command.front().c_str(), folder.c_str(),
          describe_errno(errno).c_str());
  _exit(127);
}

void end_group(pid_t leader) {
  // It may not have made its group yet.
  kill(leader, SIGTERM), kill(-leader, SIGTERM);
  for (int tries = 0; tries < 200 && (waitpid(leader, nullptr, WNOHANG) == 0 || kill(-leader, 0) == 0); ++tries)
    std::this_thread::sleep_for(10ms);
  kill(-leader, SIGKILL);
  waitpid(leader, nullptr, 0);
}

}  // namespace

CommandResult run_command(const std::vector<std::string>& command, const CommandOptions& options) {
  const Descriptor output(memfd_create("output", MFD_CLOEXEC)), errors(memfd_create("errors", MFD_CLOEXEC));
  const pid_t child = output.is_open() && errors.is_open() ? fork() : -1;
  if (child < 0) fail("cannot start {}: {}.", command.front(), describe_errno(errno));
  if (child == 0) become(command, options.folder, output.get(), (options.merges_errors ? output : errors).get());
  const PartingSignal parting(-child, SIGTERM);
  int status = 0;
  try {
    for (auto nap = 1ms; waitpid(child, &status, options.while_waiting ? WNOHANG : 0) == 0;
         nap = std::min(2 * nap, 50ms)) {
      options.while_waiting();
      std::this_thread::sleep_for(nap);
    }
  } catch (...) {
    end_group(child);
    throw;
  }
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), all_of(output), all_of(errors)};
}

}  // namespace frametap::inline system
