#include "recorder/stacks/copies.h"

#include <pthread.h>
#include <sys/uio.h>

#include <algorithm>

#include "recorder/core/memory.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/stacks/interpreter.h"

extern "C" void* main_stack_top asm("__libc_stack_end");

namespace frametap::recorder {
namespace {

constexpr double slow_call_ns = 1e6;
/// OS calls of at least the first length add up, and each time that they reach the second, one gives its stack.
constexpr double counted_call_ns = 1e5, short_calls_ns = 2e6;
/// A worker's short waits are explained by the threads that end them, and would else be most of all stacks.
constexpr double workers_short_waits_ns = 16e6;
/// Threads that make no graphics calls share an allowance, or a thousand sleeping workers would swamp the collector.
constexpr double shared_spacing_ns = 2e5;
constexpr std::uint32_t shared_burst = 2000;

constinit thread_local wire::Ticks in_short_calls = 0, in_short_waits = 0;
constinit std::atomic<wire::Ticks> allowance_paid_until{0};

bool take_shared_allowance(wire::Ticks time) {
  const wire::Ticks spacing = ticks_in(shared_spacing_ns);
  const wire::Ticks paid = std::max(time, allowance_paid_until.load(std::memory_order_relaxed));
  if (paid - time >= spacing * shared_burst) return false;
  allowance_paid_until.store(paid + spacing, std::memory_order_relaxed);
  return true;
}

/// The kernel maps nothing else this close to the main stack.
bool is_on_main_stack(Word address) { return reinterpret_cast<Word>(main_stack_top) - address < 4 << 20; }

/// It is not the main thread, and makes no graphics calls.
bool is_worker(Word on_its_stack) { return !stream.active_call.was_ever_entered() && !is_on_main_stack(on_its_stack); }

/// How many bytes from `address` up are certain to be this thread's stack. It is 0 on a fiber, and far down a stack.
std::uint32_t own_bytes_from(Word address) {
  constexpr Word most = wire::StackNote::most_bytes;
  if (is_on_main_stack(address))
    return static_cast<std::uint32_t>(std::min(most, reinterpret_cast<Word>(main_stack_top) - address));
  // The C library puts a thread's descriptor above its stack.
  const Word top = pthread_self();
  return top - address <= most && are_readable(address, top - address) ? static_cast<std::uint32_t>(top - address) : 0;
}

/// Stops at the first page that cannot be read.
std::uint64_t copy_through_kernel(void* to, Word from, std::size_t size) {
  const iovec here{to, size}, there{reinterpret_cast<void*>(from), size};
  return std::max(0L, system_call(SYS_process_vm_readv, system_call(SYS_gettid), &here, 1, &there, 1, 0));
}

/// Only those that a callee preserves can matter to its callers.
[[gnu::always_inline]] inline void read_own_registers(wire::Registers& registers) {
#if defined(__x86_64__)
  registers.known = 0xF0C8;
  asm volatile(
      "mov %%rbx, 24(%1)\n mov %%rbp, 48(%1)\n mov %%rsp, 56(%1)\n mov %%r12, 96(%1)\n mov %%r13, 104(%1)\n"
      "mov %%r14, 112(%1)\n mov %%r15, 120(%1)\n lea 0(%%rip), %0\n nop"
      : "=&a"(registers.pc)
      : "D"(registers.values)
      : "memory");
#else
  registers.known = 0xFFF80000;
  asm volatile(
      "stp x19, x20, [%1, 152]\n stp x21, x22, [%1, 168]\n stp x23, x24, [%1, 184]\n stp x25, x26, [%1, 200]\n"
      "stp x27, x28, [%1, 216]\n stp x29, x30, [%1, 232]\n mov %0, sp\n str %0, [%1, 248]\n adr %0, ."
      : "=&r"(registers.pc)
      : "r"(registers.values)
      : "memory");
#endif
}

[[gnu::noinline]] void take_stack(wire::FunctionId function, wire::Ticks start, wire::Ticks end, wire::Ticks weight) {
  const OwnWork work;
  if (is_worker(reinterpret_cast<Word>(&work)) && !take_shared_allowance(end)) {
    recording.header->lost_stacks.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  wire::StackNote note{{}, weight, end - start, static_cast<std::uint32_t>(function) + 1};
  read_own_registers(note.registers);
  store_stack(start, note);
}

}  // namespace

void take_stack_if_slow(wire::FunctionId function, wire::Ticks start, wire::Ticks end, bool awaits_thread) {
  if (recording.settings.sample_period == 0 || !recording_is_on() || OwnWork::is_around(FRAMETAP_THIS_FRAME)) return;
  const wire::Ticks duration = end - start;
  if (duration >= ticks_in(slow_call_ns)) return take_stack(function, start, end, duration);
  if (wire::is_graphics(function) || duration < ticks_in(counted_call_ns)) return;
  const bool is_routine = awaits_thread && is_worker(reinterpret_cast<Word>(&duration));
  wire::Ticks& sum = is_routine ? in_short_waits : in_short_calls;
  if ((sum += duration) >= ticks_in(is_routine ? workers_short_waits_ns : short_calls_ns))
    take_stack(function, start, end, std::exchange(sum, 0));
}

void store_stack(wire::Ticks time, wire::StackNote& note) {
  note.python_frames = read_python_frames(nullptr, wire::PythonFrame::most);
  note.bytes = own_bytes_from(note.registers.values[wire::Registers::stack_pointer]);
  const auto write = [](void* to, const void* from) {
    const auto& source = *static_cast<const wire::StackNote*>(from);
    auto* copy = static_cast<wire::StackNote*>(to);
    copy_bytes(copy, &source, sizeof source);
    auto* frames = reinterpret_cast<wire::PythonFrame*>(copy + 1);
    if (source.python_frames > 0) copy->python_frames = read_python_frames(frames, source.python_frames);
    void* stack = frames + copy->python_frames;
    const Word top = source.registers.values[wire::Registers::stack_pointer];
    copy_bytes(stack, reinterpret_cast<const void*>(top), source.bytes);
    if (source.bytes == 0) copy->bytes = copy_through_kernel(stack, top, wire::StackNote::most_bytes);
  };
  const auto length = static_cast<std::uint32_t>(sizeof note + note.python_frames * sizeof(wire::PythonFrame) +
                                                 (note.bytes != 0 ? note.bytes : wire::StackNote::most_bytes));
  static_assert(sizeof note + wire::PythonFrame::most * sizeof(wire::PythonFrame) + wire::StackNote::most_bytes <
                (wire::Chunk::capacity - 1) * sizeof(wire::Record));
  if (!try_store_note(wire::StackNote::type, time, length, write, &note))
    recording.header->lost_stacks.fetch_add(1, std::memory_order_relaxed);
}

void note_unload() {
  if (recording_is_on()) recording.header->last_unload.store(now());
}

}  // namespace frametap::recorder
