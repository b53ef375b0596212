#include "recorder/core/recording.h"

#include <sys/mman.h>
#include <unistd.h>

#include "recorder/core/handover.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/loader/modules.h"
#include "wire/channel.h"

namespace frametap::recorder {

constinit Recording recording{};

namespace {

template <class Function>
bool find(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(find_in_c_library(name));
  return function != nullptr;
}

bool find_c_library(CLibrary& c) {
  return find(c.mutex_init, "pthread_mutex_init") && find(c.mutex_trylock, "pthread_mutex_trylock") &&
         find(c.mutex_lock, "pthread_mutex_lock") && find(c.get_time, "clock_gettime");
}

bool map_memory(const char* channel) {
  const SignalsBlocked blocked;
  recording.header = map_shared_memory(channel);
  if (recording.header == nullptr) return false;
  recording.settings = recording.header->settings;
  recording.process = static_cast<ProcessIdentity*>(to_address(system_call(
      SYS_mmap, nullptr, sizeof(ProcessIdentity), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
  if (recording.process == nullptr) return false;
  system_call(SYS_madvise, recording.process, sizeof(ProcessIdentity), MADV_WIPEONFORK);
  return true;
}

}  // namespace

bool join_recording() {
  if (environ == nullptr) return false;  // The C library has not started yet.
  Phase expected = Phase::not_joined;
  if (!recording.phase.compare_exchange_strong(expected, Phase::joining)) return expected == Phase::on;
  const char* channel = find_variable(environ, wire::channel_variable);
  const bool joined = channel != nullptr && find_c_library(recording.c_library) && map_memory(channel);
  recording.phase.store(joined ? Phase::on : Phase::off, std::memory_order_release);
  return joined;
}

bool collector_is_listening() {
  const wire::Header& header = *recording.header;
  if (header.stopped.load(std::memory_order_relaxed) == 0 && header.collector.holder_is_alive()) return true;
  recording.phase.store(Phase::off, std::memory_order_relaxed);
  return false;
}

}  // namespace frametap::recorder
