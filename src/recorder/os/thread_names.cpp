// Keeps each slot's thread name current when the app renames a thread.
#include <pthread.h>
#include <sys/prctl.h>

#include "recorder/annotations/tracy.h"
#include "recorder/annotations/zones.h"
#include "recorder/core/recording.h"
#include "recorder/core/shared_parts.h"
#include "recorder/core/strings.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/loader/tail_jump.h"
#include "recorder/os/sandbox.h"

namespace frametap::recorder {
namespace {

constinit NextSymbol next_prctl{"prctl"};

void rename_slot(pthread_t thread, const char* name) {
  if (!recording_is_on()) return;
  if (thread == pthread_self()) note_own_name(name);
  const std::uint32_t process = recording.process->serial.load();
  const std::uint32_t count = recording.header->slots_ever_used.load();
  for (std::uint32_t index = 0; index < count && index < wire::max_threads && slot_at(index) != nullptr; ++index) {
    wire::ThreadSlot& slot = *slot_at(index);
    // A new thread may have the pthread_t of one that has ended and still has its slot.
    if (slot.state.load() == wire::SlotState::live && slot.process == process && slot.pthread == thread &&
        slot.lifeline.holder_is_alive()) {
      copy_text(slot.name, name);
    }
  }
}

int set_own_name(int option, const char* name) {
  const int result = next_prctl.as<int(int, ...)>()(option, name, 0L, 0L, 0L);
  if (result == 0) rename_slot(pthread_self(), name);
  return result;
}

}  // namespace

FRAMETAP_EXPORT int frametap_setname(pthread_t thread, const char* name) asm("pthread_setname_np");
int frametap_setname(pthread_t thread, const char* name) {
  static constinit NextSymbol next{"pthread_setname_np"};
  const int result = next.as<decltype(frametap_setname)>()(thread, name);
  if (result == 0) rename_slot(thread, name);
  return result;
}

FRAMETAP_TAIL_JUMP(prctl) {
  if (void* answer = answer_for_prctl(arguments)) return {answer};
  check_prctl_for_sandbox(arguments);
  return {static_cast<int>(arguments[0]) == PR_SET_NAME ? reinterpret_cast<void*>(set_own_name) : next_prctl.address()};
}

}  // namespace frametap::recorder
