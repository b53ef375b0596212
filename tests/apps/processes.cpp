// Starts a child in every way there is, and mistreats its own process. A parent makes 20 flushes, a child 7 clears.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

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

void fork_during_lookups() {
  std::atomic<bool> done = false;
  std::thread looker([&] {
    while (!done) dlsym(RTLD_DEFAULT, "glClear");
  });
  int hung = 0;
  for (int i = 0; i < 100 && hung == 0; ++i) {
    const pid_t pid = fork();
    if (pid == 0) {
      alarm(20);
      _exit(dlsym(RTLD_DEFAULT, "glFlush") != nullptr ? 0 : 1);
    }
    waitpid(pid, &hung, 0);
  }
  done = true;
  looker.join();
  std::printf("%d\n", hung);
}

/// From here on, any system call but write and exit_group kills the process.
void sandbox() {
  flush_ten_times();
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(rules), rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) _exit(1);
  for (int i = 0; i < 50'000; ++i) glClear(0);
  _exit(write(STDOUT_FILENO, "alive\n", 6) == 6 ? 0 : 1);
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
                       {"fork-during-lookups", fork_during_lookups},
                       {"sandbox", sandbox},
                       {"lock-memory", lock_memory}});
}
