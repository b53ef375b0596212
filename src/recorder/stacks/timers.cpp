#include "recorder/stacks/timers.h"

#include <pthread.h>
#include <ucontext.h>

#include <utility>
#include "recorder/core/memory.h"
#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/modules.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/os/os_call.h"
#include "recorder/os/wakes.h"
#include "recorder/stacks/copies.h"

extern "C" [[gnu::visibility("hidden")]] void frametap_call_on_stack(siginfo_t*, void*, void (*)(siginfo_t*, void*),
                                                                     void* stack);

#if defined(__x86_64__)
asm(".pushsection .text\n frametap_call_on_stack:\n push %rbp\n mov %rsp, %rbp\n mov %rcx, %rsp\n call *%rdx\n leave\n"
    "ret\n .popsection");
#else
asm(".pushsection .text\n .p2align 2\n frametap_call_on_stack:\n stp x29, x30, [sp, -16]!\n mov x29, sp\n mov sp, x3\n"
    "blr x2\n mov sp, x29\n ldp x29, x30, [sp], 16\n ret\n .popsection");
#endif

namespace frametap::recorder {

constinit thread_local SampledThread sampled_thread;
constinit struct sigaction apps_action {};

namespace {

/// A thread's memory has a guard, the stack for the kernel's signal frame, and the handler's stack. A handler of the
/// app's that asks for an alternate stack, and has set none, gets the second too. So that is large.
constexpr std::size_t guard_bytes = 64 << 10, signal_stack_bytes = 944 << 10, handler_stack_bytes = 16 << 10;
constexpr std::size_t thread_bytes = guard_bytes + signal_stack_bytes + handler_stack_bytes;
constexpr char app_uses_signal[] = "the app uses SIGURG, the signal of frametap's timers";

enum class Timers { unused, starting, running, stopped };

constinit std::atomic<Timers> timers{Timers::unused};
constinit std::atomic<bool> holds_signal{false};
constinit pthread_key_t thread_end{};

int set_action(const struct sigaction* action, struct sigaction* old) {
  return reinterpret_cast<decltype(sigaction)*>(find_in_c_library("sigaction"))(timer_signal, action, old);
}

/// Returns the mask as it was.
std::uint64_t change_real_mask(int how, std::uint64_t signals) {
  std::uint64_t before = 0;
  system_call(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
  return before;
}

void delete_timer(std::atomic<std::int32_t>& place) {
  if (const std::int32_t id = place.exchange(0); id != 0) system_call(SYS_timer_delete, id - 1);
}

void take_sample(const siginfo_t& info, const mcontext_t& context) {
  if (!recording_is_on()) return stop_own_timer(nullptr);
  // The kernel looks at these timers only at its own ticks, and says how many periods have passed.
  const double periods = 1.0 + info.si_overrun;
  wire::StackNote note{{}, ticks_in(periods * static_cast<double>(recording.settings.sample_period))};
#if defined(__x86_64__)
  constexpr int places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                            REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  for (unsigned number = 0; number < 16; ++number) note.registers.set(number, context.gregs[places[number]]);
  note.registers.pc = context.gregs[REG_RIP];
#else
  for (unsigned number = 0; number < 31; ++number) note.registers.set(number, context.regs[number]);
  note.registers.set(wire::Registers::stack_pointer, context.sp);
  note.registers.pc = context.pc;
#endif
  stream.is_being_sampled = true;
  store_stack(now(), note);
  stream.is_being_sampled = false;
}

/// The app ignores the signal, or else blocks it in this thread, perhaps to take it with sigwait.
void pass_on(siginfo_t& info, ucontext_t& context) {
  stop_timers(app_uses_signal);
  auto& mask = *reinterpret_cast<std::uint64_t*>(&context.uc_sigmask);
  if (!app_blocks_signal(mask)) return;
  mask |= timer_bit;
  const long pid = system_call(SYS_getpid);
  if (info.si_code == SI_TKILL) {
    system_call(SYS_rt_tgsigqueueinfo, pid, system_call(SYS_gettid), timer_signal, &info);
  } else if (system_call(SYS_rt_sigqueueinfo, pid, timer_signal, &info) != 0) {
    system_call(SYS_kill, pid, timer_signal);
  }
}

void handle(int /*signal*/, siginfo_t* info, void* context) {
  const auto respond = [](siginfo_t* about, void* interrupted) {
    auto& state = *static_cast<ucontext_t*>(interrupted);
    const bool is_ours = about->si_code == SI_TIMER && about->si_value.sival_ptr == &timers;
    is_ours ? take_sample(*about, state.uc_mcontext) : pass_on(*about, state);
  };
  if (sampled_thread.memory == nullptr) return respond(info, context);
  // An alternate stack of the app's may have room for little more than the kernel's frame.
  frametap_call_on_stack(info, context, respond, sampled_thread.memory + thread_bytes);
}

void end_thread(void* memory) {
  stop_own_timer(nullptr);
  const stack_t none{nullptr, SS_DISABLE, 0};
  if (!sampled_thread.has_own_signal_stack && system_call(SYS_sigaltstack, &none, nullptr) != 0) return;
  sampled_thread.memory = nullptr;
  unmap_pages(memory, thread_bytes);
}

/// Installs the handler, the first time.
bool are_timers_running() {
  Timers state = timers.load();
  if (state != Timers::unused || !recording_is_on() || recording.header->samples_with_timers == 0 ||
      !timers.compare_exchange_strong(state, Timers::starting))
    return state == Timers::running;
  set_action(nullptr, &apps_action);
  if (apps_action.sa_handler != SIG_DFL && apps_action.sa_handler != SIG_IGN)
    return stop_timers(app_uses_signal), false;
  if (pthread_key_create(&thread_end, end_thread) != 0)
    return stop_timers("the app has no key left for its threads"), false;
  struct sigaction action {};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  *reinterpret_cast<std::uint64_t*>(&action.sa_mask) = UINT64_MAX;
  set_action(&action, nullptr);
  holds_signal = true;
  timers = Timers::running;
  return true;
}

char* map_thread_memory() {
  auto* memory = static_cast<char*>(map_pages(thread_bytes));
  if (memory != nullptr) system_call(SYS_mprotect, memory, guard_bytes, PROT_NONE);
  return memory;
}

void arm() {
  sigevent event{};
  event.sigev_value.sival_ptr = &timers;
  event.sigev_signo = timer_signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = static_cast<pid_t>(system_call(SYS_gettid));
  std::int32_t id = -1;
  sampled_thread.timer_place = -1;
  if (system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) != 0)
    return stop_own_timer("the kernel refused them a timer");
  for (int place = 0; place < static_cast<int>(wire::max_threads); ++place) {
    std::atomic<std::int32_t>& entry = recording.process->timers[place];
    if (std::int32_t none = 0; entry.load() != 0 || !entry.compare_exchange_strong(none, id + 1)) continue;
    sampled_thread.timer_place = place;
    if (timers.load() != Timers::running) return stop_own_timer(nullptr);
    const timespec period{0, static_cast<long>(recording.settings.sample_period)};
    const itimerspec every{period, period};
    system_call(SYS_timer_settime, id, 0, &every, nullptr);
    return;
  }
  system_call(SYS_timer_delete, id);
  stop_own_timer("too many ran at once");
}

void begin_thread(char* memory) {
  if (memory == nullptr) return stop_own_timer("there was no address space left for their signal stacks");
  stack_t current{};
  system_call(SYS_sigaltstack, nullptr, &current);
  sampled_thread = {memory, false, (current.ss_flags & SS_DISABLE) == 0};
  if (!sampled_thread.has_own_signal_stack) use_recorders_signal_stack();
  pthread_setspecific(thread_end, memory);
  unblock_timer_signal();
  arm();
}

/// It lies at the top of the new thread's memory until that has read it.
struct ThreadStart {
  void* (*function)(void*);
  void* argument;
  bool hides_signal;
};

ThreadStart& start_in(char* memory) { return reinterpret_cast<ThreadStart*>(memory + thread_bytes)[-1]; }

void* run_thread(void* memory) {
  const ThreadStart start = start_in(static_cast<char*>(memory));
  begin_thread(static_cast<char*>(memory));
  sampled_thread.hides_signal = sampled_thread.hides_signal || start.hides_signal;
  if (!holds_signal.load()) give_signal_back();
  return start.function(start.argument);
}

}  // namespace

bool holds_timer_signal() { return holds_signal.load(std::memory_order_relaxed); }

void start_own_timer() {
  if (are_timers_running() && sampled_thread.memory == nullptr) begin_thread(map_thread_memory());
}

void restart_timer_in_child() {
  if (timers.load() == Timers::running && sampled_thread.timer_place >= 0) arm();
}

void stop_own_timer(const char* why) {
  if (const int place = std::exchange(sampled_thread.timer_place, -1); place >= 0)
    delete_timer(recording.process->timers[place]);
  if (why != nullptr) store_text(wire::Topic::sampling_stopped, {why});
}

void stop_timers(const char* why) {
  const Timers before = timers.exchange(Timers::stopped);
  if (before == Timers::unused || before == Timers::stopped) return;
  for (std::atomic<std::int32_t>& place : recording.process->timers) {
    if (place.load() != 0) delete_timer(place);
  }
  stop_own_timer(why);
}

void give_signal_back() {
  stop_timers(app_uses_signal);
  if (std::exchange(sampled_thread.hides_signal, false) && app_blocks_signal(change_real_mask(SIG_BLOCK, 0)))
    change_real_mask(SIG_BLOCK, timer_bit);
  if (holds_signal.exchange(false)) set_action(&apps_action, nullptr);
}

void unblock_timer_signal() {
  if (!holds_timer_signal()) return;
  sampled_thread.hides_signal = true;
  const std::uint64_t before = change_real_mask(SIG_UNBLOCK, timer_bit);
  if ((before & timer_bit) == 0 || app_blocks_signal(before)) return;
  give_signal_back();
  change_real_mask(SIG_BLOCK, timer_bit);
}

void use_recorders_signal_stack() {
  const stack_t stack{sampled_thread.memory + guard_bytes, 0, signal_stack_bytes};
  system_call(SYS_sigaltstack, &stack, nullptr);
}

void check_syscall_for_signals(const Word* arguments) {
  if (arguments[0] == SYS_rt_sigaction && static_cast<int>(arguments[1]) == timer_signal && holds_timer_signal())
    give_signal_back();
}

FRAMETAP_EXPORT int frametap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                            void* (*function)(void*), void* argument) asm("pthread_create");
int frametap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                            void* argument) {
  auto* next = next_pthread_create.as<decltype(frametap_pthread_create)>();
  // The new thread inherits this one's real mask, which may have to catch up with the app's.
  if (!holds_timer_signal() && sampled_thread.hides_signal) give_signal_back();
  char* memory = are_timers_running() || holds_timer_signal() ? map_thread_memory() : nullptr;
  const wire::Ticks start = tracing_os_calls() ? now() : 0;
  if (memory != nullptr) start_in(memory) = {function, argument, sampled_thread.hides_signal};
  const int result =
      memory != nullptr ? next(thread, attributes, run_thread, memory) : next(thread, attributes, function, argument);
  if (result == 0) note_new_thread(thread, start);
  if (result != 0 && memory != nullptr) unmap_pages(memory, thread_bytes);
  return result;
}

}  // namespace frametap::recorder
