// Shows the app the signal actions, masks and stacks that it would have without the timers of timers.h. With perf, each
// wrapper only passes its call on.
#include <cstdint>

#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/stacks/timers.h"

namespace frametap::recorder {
namespace {

#if defined(__x86_64__)
constexpr std::size_t least_signal_stack = 8 << 10;
#else
constexpr std::size_t least_signal_stack = 16 << 10;
#endif

std::uint64_t& first_signals(sigset_t& set) { return *reinterpret_cast<std::uint64_t*>(&set); }

/// Whether the recorder answers for this signal. Once the app has a handler for it, the signal is the app's.
bool stands_in_for(int signal, sighandler_t handler) {
  if (signal != timer_signal || !holds_timer_signal()) return false;
  if (handler == SIG_DFL || handler == SIG_IGN) return true;
  give_signal_back();
  return false;
}

int change_action(NextSymbol& next, int signal, const struct sigaction* action, struct sigaction* old) {
  if (!stands_in_for(signal, signal == timer_signal && action != nullptr ? action->sa_handler : SIG_DFL))
    return next.as<decltype(sigaction)>()(signal, action, old);
  struct sigaction before;
  copy_bytes(&before, &apps_action, sizeof before);
  if (action != nullptr) copy_bytes(&apps_action, action, sizeof before);
  if (old != nullptr) copy_bytes(old, &before, sizeof before);
  return 0;
}

sighandler_t change_handler(NextSymbol& next, int signal, sighandler_t handler) {
  if (!stands_in_for(signal, handler)) return next.as<sighandler_t(int, sighandler_t)>()(signal, handler);
  const sighandler_t before = apps_action.sa_handler;
  apps_action.sa_handler = handler;
  return before;
}

/// The timers' signal stays out of a sampled thread's real mask.
int change_mask(NextSymbol& next, int how, const sigset_t* set, sigset_t* old) {
  auto* real = next.as<decltype(sigprocmask)>();
  if (!holds_timer_signal() && !sampled_thread.hides_signal) return real(how, set, old);
  sigset_t changed;
  first_signals(changed) = 0;
  if (set != nullptr) copy_bytes(&changed, set, sizeof changed);
  const bool singles_it_out = app_blocks_signal(first_signals(changed)) != ((first_signals(changed) & timer_bit) != 0);
  if (singles_it_out || !holds_timer_signal()) return give_signal_back(), real(how, set, old);
  sampled_thread.hides_signal = true;
  if (how != SIG_UNBLOCK) first_signals(changed) &= ~timer_bit;
  const int result = real(how, set != nullptr ? &changed : nullptr, old);
  if (result == 0 && old != nullptr && app_blocks_signal(first_signals(*old))) first_signals(*old) |= timer_bit;
  return result;
}

}  // namespace

#define FRAMETAP_SIGNAL_WRAPPER(Result, symbol, parameters, change, ...) \
  FRAMETAP_EXPORT Result frametap_##symbol parameters asm(#symbol);      \
  Result frametap_##symbol parameters {                                  \
    static constinit NextSymbol next{#symbol};                           \
    return change(next, __VA_ARGS__);                                    \
  }
#define FRAMETAP_HANDLER_WRAPPER(symbol) \
  FRAMETAP_SIGNAL_WRAPPER(sighandler_t, symbol, (int signal, sighandler_t handler), change_handler, signal, handler)
#define FRAMETAP_MASK_WRAPPER(symbol) \
  FRAMETAP_SIGNAL_WRAPPER(int, symbol, (int how, const sigset_t* set, sigset_t* old), change_mask, how, set, old)

FRAMETAP_SIGNAL_WRAPPER(int, sigaction, (int signal, const struct sigaction* action, struct sigaction* old),
                        change_action, signal, action, old)
FRAMETAP_HANDLER_WRAPPER(signal)
FRAMETAP_HANDLER_WRAPPER(bsd_signal)
FRAMETAP_HANDLER_WRAPPER(sysv_signal)
FRAMETAP_HANDLER_WRAPPER(__sysv_signal)
FRAMETAP_HANDLER_WRAPPER(sigset)
FRAMETAP_MASK_WRAPPER(sigprocmask)
FRAMETAP_MASK_WRAPPER(pthread_sigmask)

// The other waits of its kind are OS calls, whose wrappers are generated.
FRAMETAP_EXPORT int frametap_sigwaitinfo(const sigset_t* set, siginfo_t* info) asm("sigwaitinfo");
int frametap_sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  static constinit NextSymbol next{"sigwaitinfo"};
  unblock_timer_signal();
  return next.as<decltype(frametap_sigwaitinfo)>()(set, info);
}

FRAMETAP_EXPORT int frametap_sigaltstack(const stack_t* stack, stack_t* old) asm("sigaltstack");
int frametap_sigaltstack(const stack_t* stack, stack_t* old) {
  static constinit NextSymbol next{"sigaltstack"};
  auto* real = next.as<decltype(frametap_sigaltstack)>();
  if (sampled_thread.memory == nullptr) return real(stack, old);
  const bool disables = stack != nullptr && (stack->ss_flags & SS_DISABLE) != 0;
  if (stack != nullptr && !disables && stack->ss_size < least_signal_stack)
    stop_own_timer("their alternate signal stacks are too small");
  // Between the two, a sample would run on the thread's ordinary stack.
  const SignalsBlocked blocked;
  if (real(stack, old) != 0) return -1;
  if (old != nullptr && !sampled_thread.has_own_signal_stack) *old = {nullptr, SS_DISABLE, 0};
  if (stack != nullptr) sampled_thread.has_own_signal_stack = !disables;
  if (disables) use_recorders_signal_stack();
  return 0;
}

}  // namespace frametap::recorder
