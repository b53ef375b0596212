#include "recorder/core/recording.h"

#include <sys/mman.h>
#include <unistd.h>

#include "recorder/core/handover.h"
#include "recorder/core/memory.h"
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

/// They are copied, since an app that sets its process title overwrites its first environment.
void read_child_rules() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const char* rest = after_prefix(*entry, wire::child_rule_variable);
    if (rest == nullptr || rest[0] == '\0' || rest[1] != '=') continue;
    const std::size_t number = length_until("0123456789abcdef", rest[0]);
    void* room = number < wire::ChildArgs::most_rules ? map_pages(length_until(rest)) : nullptr;
    if (room != nullptr)
      recording.child_args.rules[number] = wire::ChildArgs::decode(rest + 2, static_cast<char*>(room));
  }
}

bool map_memory(const char* channel) {
  const SignalsBlocked blocked;
  recording.header = map_shared_memory(channel);
  if (recording.header == nullptr) return false;
  recording.settings = recording.header->settings;
  read_child_rules();
  recording.process = static_cast<ProcessIdentity*>(map_pages(sizeof(ProcessIdentity)));
  if (recording.process == nullptr) return recording.header->lacked_address_space = 1, false;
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
  const wire::Counters& header = *recording.header;
  if (header.stopped.load(std::memory_order_relaxed) == 0 && header.collector.holder_is_alive()) return true;
  recording.phase.store(Phase::off, std::memory_order_relaxed);
  return false;
}

}  // namespace frametap::recorder
