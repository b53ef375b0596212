#include "devices/isolated.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/file.h"

namespace frametap::inline devices {
namespace {

struct Message {
  Sighting sighting;
  bool is_last = false;  ///< Then the sighting's name is the problem, if there is one.
};
static_assert(sizeof(Message) <= PIPE_BUF, "a message is written in one piece");

struct Child {
  pid_t pid = 0;
  Descriptor pipe;
};

[[noreturn]] void be_child(const Probe& probe, const Descriptor& pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // Drivers chatter, and one that cannot be killed must not keep the caller's pipes open.
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, standard);
  const auto tell = [&](const Message& message) {
    write_all(pipe, {reinterpret_cast<const std::uint8_t*>(&message), sizeof message});
  };
  Message last{{}, true};
  try {
    probe([&](const Sighting& sighting) { tell({sighting}); });
  } catch (const std::exception& error) {
    last.sighting.name = error.what();
  }
  tell(last);
  _exit(0);
}

Child start(const Probe& probe) {
  int ends[2] = {-1, -1};
  const bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
  const Descriptor write_end(ends[1]);
  Child child{has_pipe ? fork() : -1, Descriptor(ends[0])};
  if (child.pid < 0) fail("cannot start a process to look at the drivers: {}.", describe_errno(errno));
  if (child.pid == 0) be_child(probe, write_end);
  return child;
}

void read_from(Child& child, ProbeResult& result) {
  Message message{};
  const bool is_whole = read(child.pipe.get(), &message, sizeof message) == sizeof message;
  if (is_whole && !message.is_last) return result.sightings.push_back(message.sighting);
  child.pipe = {};
  kill(child.pid, SIGKILL);
  int status = 0;
  // It may stick in the kernel while its driver is torn down.
  for (int tries = 0; tries < 200 && waitpid(child.pid, &status, WNOHANG) == 0; ++tries) usleep(1000);
  result.has_broken_down = !is_whole;
  result.problem = is_whole              ? message.sighting.name.get()
                   : WIFSIGNALED(status) ? fmt::format("a driver crashed ({})", strsignal(WTERMSIG(status)))
                                         : "a driver ended the process";
}

}  // namespace

std::vector<ProbeResult> run_isolated(const std::vector<Probe>& probes, Nanoseconds timeout) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + timeout;
  std::vector<Child> children(probes.size());
  std::ranges::transform(probes, children.begin(), start);
  std::vector<ProbeResult> results(probes.size());
  while (std::ranges::any_of(children, [](const Child& child) { return child.pipe.is_open(); }) &&
         Clock::now() < deadline) {
    std::vector<pollfd> pipes(children.size());
    std::ranges::transform(children, pipes.begin(), [](const Child& child) {
      return pollfd{child.pipe.get(), POLLIN, 0};
    });
    poll(pipes.data(), pipes.size(), 50);
    for (std::size_t i = 0; i < children.size(); ++i) {
      if (pipes[i].revents != 0) read_from(children[i], results[i]);
    }
  }
  for (std::size_t i = 0; i < children.size(); ++i) {
    if (!children[i].pipe.is_open()) continue;
    // It is not waited for, since it may be stuck in the kernel.
    kill(children[i].pid, SIGKILL);
    results[i].problem = fmt::format("a driver did not answer in {:g} s", to_seconds(timeout));
    results[i].has_broken_down = true;
  }
  return results;
}

}  // namespace frametap::inline devices
