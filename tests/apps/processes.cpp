// Starts a child in every way there is, and mistreats its own process. A parent makes 20 flushes, a child 7 clears.
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>

#include "driver.h"
#include "scenarios.h"

namespace {

char* self = nullptr;
char child_word[] = "child";
char* child_arguments[] = {nullptr, child_word, nullptr};

void child() {
  for (int i = 0; i < 7; ++i) glClear(0);
}

void flush_ten_times() {
  for (int i = 0; i < 10; ++i) glFlush();
}

/// `Start` returns the child's pid, or 0 in a child that is to go on here.
template <pid_t (*Start)()>
void with_child() {
  flush_ten_times();
  const pid_t pid = Start();
  if (pid == 0) {
    child();
    _exit(0);
  }
  int status = -1;
  waitpid(pid, &status, 0);
  flush_ten_times();
  std::printf("%d\n", status);
}

pid_t raw_fork() { return static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)); }

pid_t vfork_and_exec() {
  const pid_t pid = vfork();
  if (pid != 0) return pid;
  // The child shares its parent's memory, but this is not the parent's call.
  usleep(2000);
  execv(self, child_arguments);
  _exit(1);
}

template <int Variant>
pid_t fork_and_exec() {
  const pid_t pid = fork();
  if (pid != 0) return pid;
  if (Variant == 0) execl(self, self, child_word, nullptr);
  if (Variant == 1) execle(self, self, child_word, nullptr, environ);
  if (Variant == 2) execlp("env", "env", self, child_word, nullptr);
  _exit(1);
}

pid_t spawn() {
  pid_t pid = -1;
  posix_spawn(&pid, self, nullptr, nullptr, child_arguments, environ);
  return pid;
}

void replace_self() {
  flush_ten_times();
  flush_ten_times();
  execv(self, child_arguments);
}

void close_everything() {
  for (int number = 3; number < 1024; ++number) close(number);
  for (int number = 3; number < 40; ++number) open("reused", O_WRONLY | O_CREAT | O_APPEND, 0600);
  for (int i = 0; i < 100'000; ++i) glFlush();
  with_child<spawn>();
}

/// Without a network, the child cannot reach the collector's socket.
void new_network() {
  if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) std::perror("unshare");
  with_child<spawn>();
}

void scribble() {
  for (int i = 0; i < 20'000; ++i) glFlush();
  usleep(100'000);
  std::ifstream maps("/proc/self/maps");
  std::mt19937 random(1);
  for (std::string line; std::getline(maps, line);) {
    if (line.find("memfd:frametap") == std::string::npos || line.find(" rw") == std::string::npos) continue;
    char* rest = nullptr;
    auto* word = reinterpret_cast<std::uint32_t*>(std::strtoul(line.c_str(), &rest, 16));
    for (auto* end = reinterpret_cast<std::uint32_t*>(std::strtoul(rest + 1, nullptr, 16)); word < end; ++word) {
      *word = static_cast<std::uint32_t>(random());
    }
  }
  usleep(50'000);
  for (int i = 0; i < 20'000; ++i) glFlush();
  std::puts("survived");
}

/// Real-time programs do this. It must not fault in all of the shared memory.
void lock_memory() {
  mlockall(MCL_CURRENT | MCL_FUTURE);
  for (int i = 0; i < 20'000; ++i) glFlush();
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "VmRSS:" && status >> word) std::puts(word.c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  child_arguments[0] = self = argv[0];
  return run_scenario(argc, argv,
                      {{"child", child},
                       {"fork", with_child<fork>},
                       {"raw-fork", with_child<raw_fork>},
                       {"vfork", with_child<vfork_and_exec>},
                       {"execl", with_child<fork_and_exec<0>>},
                       {"execle", with_child<fork_and_exec<1>>},
                       {"execlp", with_child<fork_and_exec<2>>},
                       {"posix_spawn", with_child<spawn>},
                       {"exec", replace_self},
                       {"close-everything", close_everything},
                       {"new-network", new_network},
                       {"scribble", scribble},
                       {"lock-memory", lock_memory}});
}
