#include "system/context_switches.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline system {
namespace {

/// What ends every record.
struct Trailer {
  std::uint32_t pid;
  std::uint32_t tid;
  std::uint64_t time;
};

struct TaskRecord {
  std::uint32_t pid;
  std::uint32_t parent_pid;
  std::uint32_t tid;
  std::uint32_t parent_tid;
};

struct NameRecord {
  std::uint32_t pid;
  std::uint32_t tid;
  char name[16];
};

template <class T>
T read_as(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

PerfRings open_switch_records(pid_t pid) {
  // Before that, a record does not say whether the thread was preempted.
  if (kernel_version() < std::pair(4L, 17L)) fail("Linux is older than 4.17");
  perf_event_attr attributes = software_event(PERF_COUNT_SW_DUMMY);
  attributes.sample_id_all = attributes.context_switch = attributes.task = attributes.comm = 1;
  // An ordinary user may lock 516 KB for each CPU, and the stack samples need some too.
  return {attributes, pid, sysconf(_SC_NPROCESSORS_CONF) <= 16 ? 256U << 10 : 64U << 10};
}

}  // namespace

ContextSwitches::ContextSwitches(pid_t pid) : rings_(open_switch_records(pid)) {}

void ContextSwitches::add(const perf_event_header& header, Bytes record) {
  std::array<char, 128> padded{};
  if (record.size() < sizeof(Trailer) || record.size() > padded.size()) return;
  const auto* body = static_cast<const char*>(std::memcpy(padded.data(), record.data(), record.size()));
  const auto trailer = read_as<Trailer>(body + record.size() - sizeof(Trailer));
  const auto keep = [&](Event::Kind kind, const auto& ids) -> Event& {
    return early_.emplace_back(
        Event{kind, static_cast<pid_t>(ids.pid), static_cast<pid_t>(ids.tid), Nanoseconds(trailer.time)});
  };
  if (header.type == PERF_RECORD_SWITCH) {
    const bool was_preempted = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    const Event::Kind out = was_preempted ? Event::Kind::preempted : Event::Kind::blocked;
    keep((header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0 ? out : Event::Kind::running, trailer);
  } else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
    const auto task = read_as<TaskRecord>(body);
    keep(header.type == PERF_RECORD_FORK ? Event::Kind::born : Event::Kind::ended, task).parent_tid =
        static_cast<pid_t>(task.parent_tid);
  } else if (header.type == PERF_RECORD_COMM) {
    const auto named = read_as<NameRecord>(body);
    keep(Event::Kind::named, named).name = text_of(named.name);
  }
}

std::vector<ContextSwitches::Event> ContextSwitches::take_until(Nanoseconds time) {
  rings_.drain(std::bind_front(&ContextSwitches::add, this));
  std::stable_sort(early_.begin(), early_.end(), [](const Event& a, const Event& b) { return a.time < b.time; });
  // A later event may follow from one that reached another CPU's buffer just after that was read.
  const auto later =
      std::partition_point(early_.begin(), early_.end(), [time](const Event& e) { return e.time <= time; });
  std::vector<Event> taken(std::make_move_iterator(early_.begin()), std::make_move_iterator(later));
  early_.erase(early_.begin(), later);
  return taken;
}

}  // namespace frametap::inline system
