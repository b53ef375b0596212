// Samples each thread with a timer of its CPU time, where perf is refused.
//
// The collector chooses this only on kernels that raise such a timer's signal on the way back to user code, so that it
// never interrupts a system call. The signal is SIGURG, which is ignored by default and which few programs use. Its
// handler runs on a stack of its own, since the app's may be a small fiber's. signal_view.cpp hides all this from the
// app.
#pragma once

#include <csignal>

#include <cstdint>
#include "recorder/core/abi.h"

namespace frametap::recorder {

inline constexpr int timer_signal = SIGURG;
inline constexpr std::uint64_t timer_bit = std::uint64_t{1} << (timer_signal - 1);

/// The signal is kept out of the threads' real masks. The app's choice for it is read from the bit of SIGSTKFLT, which
/// Linux never raises, so a program blocks both signals or neither unless it has a use for one. Being part of the mask,
/// that choice survives siglongjmp, a handler's return, a new thread and exec.
inline bool app_blocks_signal(std::uint64_t mask) { return (mask >> (SIGSTKFLT - 1) & 1) != 0; }

/// What the app believes of a thread.
struct SampledThread {
  char* memory = nullptr;     ///< Null unless the thread is or was sampled. It holds the signal stacks.
  bool hides_signal = false;  ///< Its real mask may lack the signal where the app's has it.
  bool has_own_signal_stack = false;
  int timer_place = -1;  ///< In ProcessIdentity::timers.
};

[[gnu::visibility("hidden")]] extern constinit thread_local SampledThread sampled_thread;

/// Whether the signal's handler is the recorder's. The app's own choice for it is then in `apps_action`.
bool holds_timer_signal();
[[gnu::visibility("hidden")]] extern constinit struct sigaction apps_action;

/// For the main thread. Threads from pthread_create start their own.
void start_own_timer();
void restart_timer_in_child();

/// `why` is for the user, and may be null.
void stop_own_timer(const char* why);
void stop_timers(const char* why);

/// Stops the timers, and puts the app's action and this thread's mask back in force.
void give_signal_back();

/// The signal is blocked for real in a handler that blocks all, and after setcontext. A sample may then be pending,
/// which a wait that unblocks or takes signals would get. This is called before such a wait, and has the sample taken.
void unblock_timer_signal();
/// The thread has disabled its own signal stack.
void use_recorders_signal_stack();

/// Looks at the arguments of a call of syscall() that is about to be made.
void check_syscall_for_signals(const Word* arguments);

}  // namespace frametap::recorder
