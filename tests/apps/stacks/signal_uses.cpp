// Uses signals in the way that its argument names, works for long enough to be sampled, and prints what it saw.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "burn.h"

namespace {

std::atomic<int> handled[NSIG];

[[gnu::noinline]] void work() { BURN(60); }

bool can_be_caught(int signal) { return signal != SIGKILL && signal != SIGSTOP && (signal < 32 || signal >= SIGRTMIN); }

sigset_t all_signals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

void print_state() {
  sigset_t mask, pending;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask), sigpending(&pending);
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    std::printf("%c%d%d ",
                action.sa_handler == SIG_DFL   ? 'd'
                : action.sa_handler == SIG_IGN ? 'i'
                                               : 'h',
                sigismember(&mask, signal), sigismember(&pending, signal));
  }
  std::printf("stack %d %zu\n", stack.ss_flags, stack.ss_size);
}

void waits() {
  int ends[2];
  if (pipe(ends) != 0) return;
  std::thread reader([&] {
    for (std::vector<char> bytes(1 << 16); read(ends[0], bytes.data(), bytes.size()) > 0;) {
    }
  });
  const int events = epoll_create1(0);
  const std::vector<char> bytes(256 << 10);
  const timespec moment{0, 10'000};
  sigset_t none;
  sigemptyset(&none);
  int interrupted = 0, cut_short = 0;
  FOR_MS(300) {
    epoll_event event{};
    interrupted += nanosleep(&moment, nullptr) != 0 ? 1 : 0;
    interrupted += ppoll(nullptr, 0, &moment, &none) != 0 ? 1 : 0;
    interrupted += epoll_wait(events, &event, 1, 0) != 0 ? 1 : 0;
    cut_short += write(ends[1], bytes.data(), bytes.size()) != std::ssize(bytes) ? 1 : 0;
  }
  close(ends[1]);
  reader.join();
  std::printf("%d interrupted, %d cut short\n", interrupted, cut_short);
}

void reset_all() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, signal % 2 == 0 ? SIG_DFL : SIG_IGN);
  work();
}

void handle_all() {
  work();
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, [](int number) { ++handled[number]; });
  std::thread(work).join();
  work();
  for (int signal = 1; signal < NSIG; ++signal) {
    if (can_be_caught(signal)) std::raise(signal);
    std::printf("%d ", handled[signal].load());
  }
}

void wait_for_all() {
  const sigset_t all = all_signals();
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  std::thread([] { work(), print_state(); }).join();
  work();
  const timespec now{};
  std::printf("%d\n", sigtimedwait(&all, nullptr, &now));
  kill(getpid(), SIGURG), std::raise(SIGUSR1);
  print_state();
  const int descriptor = signalfd(-1, &all, SFD_NONBLOCK);
  work();
  for (signalfd_siginfo info{}; read(descriptor, &info, sizeof info) > 0;)
    std::printf("%u %d\n", info.ssi_signo, info.ssi_code);
}

void own_stack() {
  static std::vector<char> memory(64 << 10);
  stack_t stack{memory.data(), 0, memory.size()}, old{};
  sigaltstack(&stack, &old);
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int) {
    work();
    handled[0] =
        static_cast<std::size_t>(static_cast<char*>(__builtin_frame_address(0)) - memory.data()) < memory.size() ? 1
                                                                                                                 : 0;
  };
  sigaction(SIGUSR1, &action, nullptr), std::raise(SIGUSR1);
  std::printf("%d %d\n", old.ss_flags, handled[0].load());
  print_state();
  stack.ss_flags = SS_DISABLE;
  sigaltstack(&stack, nullptr);
  work();
}

/// The C library changes the mask in these without calling its own sigprocmask.
void restored_masks() {
  const sigset_t all = all_signals();
  sigset_t none;
  sigemptyset(&none);
  work();
  static ucontext_t context;
  static int rounds = 0;
  getcontext(&context);
  if (rounds++ == 0) context.uc_sigmask = all, setcontext(&context);
  const timespec moment{0, 1'000'000};
  work();
  std::printf("%d\n", ppoll(nullptr, 0, &moment, &none));
  pthread_sigmask(SIG_SETMASK, &none, nullptr);

  struct sigaction action {};
  action.sa_mask = all;
  action.sa_handler = [](int) {
    const sigset_t awaited = all_signals();
    const timespec now{};
    work();
    handled[0] = sigtimedwait(&awaited, nullptr, &now);
  };
  sigaction(SIGUSR1, &action, nullptr), std::raise(SIGUSR1);
  std::printf("%d\n", handled[0].load());

  static sigjmp_buf place;
  if (sigsetjmp(place, 1) == 0) pthread_sigmask(SIG_BLOCK, &all, nullptr), siglongjmp(place, 1);
  print_state();
  std::signal(SIGURG, [](int number) { ++handled[number]; }), std::raise(SIGURG);
  std::printf("%d\n", handled[SIGURG].load());
}

void inherited_masks() {
  const sigset_t all = all_signals();
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  work();
  thrd_t thread{};
  thrd_create(
      &thread, [](void*) { return print_state(), 0; }, nullptr);
  thrd_join(thread, nullptr);
  std::fflush(stdout);
  execl("/proc/self/exe", "signal_uses", "reset_all", nullptr);
}

void large_handler() {
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int) {
    volatile char locals[600 << 10];
    for (std::size_t at = sizeof locals; at > 0; at -= 512) locals[at - 1] = 1;
    work();
  };
  sigaction(SIGUSR1, &action, nullptr), std::raise(SIGUSR1);
}

void children() {
  for (int count = 0; count < 200; ++count) std::thread([] { pthread_exit(nullptr); }).join();
  if (fork() == 0) work(), _exit(7);
  int status = 0;
  wait(&status);
  std::printf("%d\n", status);
}

[[gnu::noinline]] void work_briefly() { BURN(15); }

void short_children() {
  for (int count = 0; count < 6; ++count) {
    if (fork() == 0) work_briefly(), _exit(0);
    wait(nullptr);
  }
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, void (*)()> uses = {{"waits", waits},
                                                  {"reset_all", reset_all},
                                                  {"handle_all", handle_all},
                                                  {"wait_for_all", wait_for_all},
                                                  {"own_stack", own_stack},
                                                  {"children", children},
                                                  {"short_children", short_children},
                                                  {"restored_masks", restored_masks},
                                                  {"inherited_masks", inherited_masks},
                                                  {"large_handler", large_handler}};
  print_state();
  uses.at(arguments[1])();
  print_state();
}
