// Gives CUPTI its buffers, and takes them back. CUPTI keeps a buffer until it is full, and a kill would lose all of
// them, so a thread asks for them ten times a second.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <cstdlib>

#include "recorder/core/memory.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/libraries/cupti.h"
#include "recorder/loader/next_symbol.h"

namespace frametap::recorder {
namespace {

constexpr std::size_t buffer_bytes = 512 << 10;
constexpr timespec between_flushes{0, 100'000'000};
constexpr timespec longest_last_flush{2, 0};

enum FlusherStage : std::uint32_t { flushing, asked_to_end, has_ended };

constinit Cupti subscription;
constinit std::atomic<std::uint32_t> flusher_stage{has_ended};
constinit long process_with_flusher = 0;
constinit std::atomic<std::uint64_t> dropped_records{0};
constinit bool has_wall_clock_times = false;

/// How far the wall clock was ahead of CLOCK_MONOTONIC: now, and before its last step.
constinit std::atomic<std::int64_t> wall_lead{0}, earlier_wall_lead{0};

void follow_wall_clock() {
  constexpr std::int64_t least_step = 1'000'000, longest_reading = 200'000;
  const std::int64_t before = read_system_clock(CLOCK_MONOTONIC);
  // As CUPTI reads it, through any tool that fakes the time.
  timespec reading{};
  clock_gettime(CLOCK_REALTIME, &reading);
  const std::int64_t wall = reading.tv_sec * 1'000'000'000 + reading.tv_nsec;
  const std::int64_t after = read_system_clock(CLOCK_MONOTONIC), lead = wall - (before + after) / 2;
  if (after - before > longest_reading && wall_lead.load() != 0) return;
  const std::int64_t last = wall_lead.exchange(lead);
  if (lead - last > least_step || last - lead > least_step) earlier_wall_lead = last != 0 ? last : lead;
}

/// Work is handed over soon after it ends, so the right lead is the one that puts its end nearest before now.
std::int64_t from_wall_clock(std::int64_t end) {
  const std::int64_t latest = read_system_clock(CLOCK_MONOTONIC) + 1'000'000;
  const std::int64_t one = end - wall_lead.load(), other = end - earlier_wall_lead.load();
  return std::max(one, other) <= latest ? std::max(one, other) : std::min(one, other);
}

std::uint64_t monotonic_for_cupti() { return static_cast<std::uint64_t>(read_system_clock(CLOCK_MONOTONIC)); }

void give_buffer(void** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = map_pages(buffer_bytes);
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
}

void take_buffer(void* context, unsigned stream_id, std::uint8_t* buffer, std::size_t /*size*/, std::size_t used) {
  const OwnWork work;
  if (has_wall_clock_times) follow_wall_clock();
  void* next_record = subscription.library.definition("cuptiActivityGetNextRecord");
  for (std::uint8_t* record = nullptr; used > 0 && call_in_library(next_record, buffer, used, &record) == 0;)
    store_cupti_record(record, has_wall_clock_times ? from_wall_clock : nullptr);
  if (buffer != nullptr) unmap_pages(buffer, buffer_bytes);
  std::size_t dropped = 0;
  subscription.call("cuptiActivityGetNumDroppedRecords", context, stream_id, &dropped);
  dropped_records += dropped;
}

/// The driver must not be called from CUPTI's callbacks. Returns false if it has not started yet.
bool announce_devices() {
  const Module driver =
      find_module([](const Module& module) { return after_prefix(base_name(module.path), "libcuda.so") != nullptr; });
  int count = 0;
  if (call_in_library(driver.definition("cuDeviceGetCount"), &count) != 0) return false;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    wire::ComputeDevice note{static_cast<std::uint32_t>(wire::Library::cuda), static_cast<std::uint32_t>(ordinal), {}};
    int device = 0;
    if (call_in_library(driver.definition("cuDeviceGet"), &device, ordinal) == 0)
      call_in_library(driver.definition("cuDeviceGetName"), note.name, int{sizeof note.name} - 1, device);
    store_note(now(), note);
  }
  return true;
}

void* run_flusher(void* /*nothing*/) {
  OwnWork::claim_thread();
  system_call(SYS_prctl, PR_SET_NAME, "frametap:cuda");
  for (bool knows_devices = false, is_ending = false; !is_ending;) {
    system_call(SYS_futex, &flusher_stage, FUTEX_WAIT_PRIVATE, flushing, &between_flushes);
    is_ending = flusher_stage.load() != flushing;
    knows_devices = knows_devices || announce_devices();
    // Only a forced flush gives the buffers that hold unfinished work.
    const bool is_last = is_ending || recording.header->wants_all_compute_work.load() != 0;
    subscription.call("cuptiActivityFlushAll", is_last ? cupti::forced_flush : 0);
    store_note(now(), wire::ComputeFlush{static_cast<std::uint32_t>(wire::Library::cuda), is_last ? 1U : 0U,
                                         dropped_records.exchange(0)});
  }
  flusher_stage = has_ended;
  system_call(SYS_futex, &flusher_stage, FUTEX_WAKE_PRIVATE, INT32_MAX);
  return nullptr;
}

void start_flusher() {
  // The thread inherits the mask, so that it never takes a signal of the app's.
  const SignalsBlocked blocked;
  pthread_t thread{};
  flusher_stage = flushing;
  if (next_pthread_create.as<decltype(pthread_create)>()(&thread, nullptr, run_flusher, nullptr) != 0)
    return void(flusher_stage = has_ended);
  process_with_flusher = system_call(SYS_getpid);
  std::atexit(flush_cupti_records);
}

}  // namespace

int start_cupti_records(const Cupti& subscribed) {
  subscription = subscribed;
  // CUDA 11.6 added this. It has to come before anything is enabled.
  has_wall_clock_times = subscription.call("cuptiActivityRegisterTimestampCallback", monotonic_for_cupti) != 0;
  follow_wall_clock();
  std::uint8_t is_zeroed = 1;
  std::size_t size = sizeof is_zeroed;
  subscription.call("cuptiActivitySetAttribute", cupti::zeroed_buffers, &size, &is_zeroed);
  if (const int error = subscription.call("cuptiActivityRegisterCallbacks", give_buffer, take_buffer)) return error;
  if (const int error = subscription.call("cuptiActivityEnable", cupti::kernel)) return error;
  for (const int kind : {cupti::copy, cupti::fill, cupti::peer_copy}) subscription.call("cuptiActivityEnable", kind);
  start_flusher();
  store_note(now(), wire::ComputeFlush{static_cast<std::uint32_t>(wire::Library::cuda), 0, 0});
  return 0;
}

void record_unified_memory() {
  const auto on = [](unsigned kind) { return cupti::CounterSetting{cupti::on_all_devices, kind, 0, 1}; };
  cupti::CounterSetting settings[] = {on(cupti::to_device), on(cupti::to_host), on(cupti::between_devices),
                                      on(cupti::cpu_fault), on(cupti::gpu_fault)};
  // Some GPUs have only the migrations, and a Jetson has none of it.
  for (const unsigned count : {5U, 2U}) {
    if (subscription.call("cuptiActivityConfigureUnifiedMemoryCounter", settings, count) == 0)
      return void(subscription.call("cuptiActivityEnable", cupti::unified_memory));
  }
}

void flush_cupti_records() {
  // A forked child has none of its parent's threads.
  std::uint32_t stage = flushing;
  if (process_with_flusher == 0 || process_with_flusher != system_call(SYS_getpid) ||
      !flusher_stage.compare_exchange_strong(stage, asked_to_end))
    return;
  system_call(SYS_futex, &flusher_stage, FUTEX_WAKE_PRIVATE, 1);
  while (system_call(SYS_futex, &flusher_stage, FUTEX_WAIT_PRIVATE, asked_to_end, &longest_last_flush) != -ETIMEDOUT &&
         flusher_stage.load() != has_ended) {
  }
}

}  // namespace frametap::recorder
