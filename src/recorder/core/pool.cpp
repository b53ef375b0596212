#include "recorder/core/pool.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>

#include "recorder/core/recording.h"
#include "recorder/core/shared_parts.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {
namespace {

void raise_to(std::atomic<std::uint32_t>& value, std::uint32_t at_least) {
  std::uint32_t seen = value.load();
  while (seen < at_least && !value.compare_exchange_weak(seen, at_least)) {
  }
}

}  // namespace

ClaimedSlot claim_slot(std::uint32_t serial, const ProcessIdentity& process) {
  for (std::uint32_t index = 0; index < wire::max_threads && slot_at(index) != nullptr; ++index) {
    wire::ThreadSlot& slot = *slot_at(index);
    wire::SlotState state = slot.state.load(std::memory_order_relaxed);
    if (state != wire::SlotState::free || !slot.state.compare_exchange_strong(state, wire::SlotState::claimed)) {
      continue;
    }
    slot.process = serial;
    slot.has_foreign_ids = process.has_foreign_ids ? 1 : 0;
    slot.pthread = pthread_self();
    slot.lifeline.hold(process.pid, static_cast<std::int32_t>(system_call(SYS_gettid)), recording.c_library.mutex_init,
                       recording.c_library.mutex_trylock);
    system_call(SYS_prctl, PR_GET_NAME, slot.name);
    copy_text(slot.program, program_invocation_short_name != nullptr ? program_invocation_short_name : "");
    raise_to(recording.header->slots_ever_used, index + 1);
    slot.state.store(wire::SlotState::live, std::memory_order_release);
    return {&slot, index};
  }
  return {};
}

bool has_slots_to_reclaim() {
  // Without a robust mutex, a thread in another PID namespace would seem dead for ever.
  for (std::uint32_t index = 0; index < wire::max_threads && slot_at(index) != nullptr; ++index) {
    const wire::ThreadSlot& slot = *slot_at(index);
    if (slot.state.load(std::memory_order_acquire) == wire::SlotState::live && slot.lifeline.robust != 0 &&
        !slot.lifeline.holder_is_alive())
      return true;
  }
  return false;
}

wire::ChunkLink claim_chunk(std::uint32_t owner, std::uint32_t limit) {
  for (std::uint32_t index = 0; index < limit && index < wire::chunk_count; ++index) {
    std::atomic<std::uint32_t>& chunk_owner = recording.header->chunk_owner[index];
    std::uint32_t seen = chunk_owner.load(std::memory_order_relaxed);
    if (seen != 0) continue;
    if (chunk_at(index + 1) == nullptr) return 0;
    if (chunk_owner.compare_exchange_strong(seen, owner + 1)) return index + 1;
  }
  return 0;
}

}  // namespace frametap::recorder
