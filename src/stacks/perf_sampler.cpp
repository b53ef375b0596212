#include "stacks/perf_sampler.h"

#include <unistd.h>

#include <bit>

#include <algorithm>
#include "base/error.h"
#include "stacks/byte_reader.h"

namespace frametap::stacks {
namespace {

constexpr unsigned the_pc = UINT8_MAX;
/// The registers that are asked for, as a mask of perf's numbers, and then as DWARF's numbers in perf's order.
#if defined(__x86_64__)
constexpr std::uint64_t register_mask = 0xFF01FF;
constexpr unsigned register_numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, the_pc, 8, 9, 10, 11, 12, 13, 14, 15};
#else
constexpr std::uint64_t register_mask = 0x1FFF80000;
constexpr unsigned register_numbers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, the_pc};
#endif

/// About a millisecond's worth, for a thread that does nothing else.
constexpr std::uint64_t page_faults_a_sample = 512;

perf_event_attr stack_event(std::uint64_t config, std::uint64_t period, std::size_t ring_bytes) {
  perf_event_attr attributes = software_event(config);
  attributes.sample_period = period;
  attributes.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_regs_user = register_mask;
  // A record takes its full size, however shallow the stack is.
  attributes.sample_stack_user = ring_bytes >= 512 << 10 ? 32 << 10 : 16 << 10;
  return attributes;
}

}  // namespace

PerfSampler::PerfSampler(pid_t pid, Nanoseconds period) {
  const auto cpus = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF));
  std::size_t bytes = std::clamp<std::size_t>(std::bit_floor((std::size_t{16} << 20) / cpus), 512 << 10, 1 << 20);
  while (!rings_) {
    perf_event_attr attributes = stack_event(PERF_COUNT_SW_TASK_CLOCK, period.count(), bytes);
    attributes.exclude_kernel = sees_kernel_ ? 0 : 1;
    try {
      rings_ = std::make_unique<PerfRings>(attributes, pid, bytes);
      attributes.disabled = attributes.wakeup_events = 1;
      waking_event_ = rings_->add(attributes);
    } catch (const Error& error) {
      // The rings count against the user's limit on locked memory.
      const bool is_too_large = std::string_view(error.what()).starts_with("mapping");
      if (is_too_large ? (bytes /= 2) < 128 << 10 : !std::exchange(sees_kernel_, false)) throw;
    }
  }
  if (!sees_kernel_) rings_->add(stack_event(PERF_COUNT_SW_PAGE_FAULTS, page_faults_a_sample, bytes));
}

void PerfSampler::wake_for_each_sample(bool wakes) {
  if (!waking_event_ || std::exchange(wakes_, wakes) == wakes) return;
  rings_->enable(wakes ? 0 : *waking_event_, false);
  rings_->enable(wakes ? *waking_event_ : 0, true);
}

void PerfSampler::drain(const std::function<void(const Sample&)>& take) {
  rings_->drain([&](const perf_event_header& header, Bytes body) {
    if (header.type != PERF_RECORD_SAMPLE) return;
    ByteReader in(body);
    // Only a page fault has an address.
    Sample sample{in.fixed<pid_t>(), in.fixed<pid_t>(), Nanoseconds(in.fixed<std::int64_t>()),
                  in.fixed<std::uint64_t>() != 0};
    // A thread that is ending has no registers in user code, and a 32-bit program has others.
    if (in.fixed<std::uint64_t>() != PERF_SAMPLE_REGS_ABI_64) return;
    for (const unsigned number : register_numbers) {
      const auto value = in.fixed<std::uint64_t>();
      number == the_pc ? void(sample.registers.pc = value) : sample.registers.set(number, value);
    }
    const Bytes room = in.take(in.fixed<std::uint64_t>());
    sample.stack = room.first(std::min<std::size_t>(room.size(), in.fixed<std::uint64_t>()));
    take(sample);
  });
}

}  // namespace frametap::stacks
