#include "system/context_switches.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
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

struct LostRecord {
  std::uint64_t id;
  std::uint64_t count;
};

template <class T>
T read_as(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Before Linux 4.17, a record does not say whether the thread was preempted.
bool kernel_tells_of_preemption() {
  utsname system{};
  uname(&system);
  std::vector<std::string> parts = split(system.release, '.');
  parts.resize(2);
  return std::pair(parse_integer(parts[0]).value_or(0), parse_integer(parts[1]).value_or(99)) >= std::pair(4L, 17L);
}

perf_event_attr switch_records() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attributes.sample_id_all = attributes.context_switch = attributes.task = attributes.comm = attributes.inherit = 1;
  // An ordinary user may have no other kind, and the records come all the same.
  attributes.exclude_kernel = attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

}  // namespace

ContextSwitches::ContextSwitches(pid_t pid) : page_bytes_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))) {
  if (!kernel_tells_of_preemption()) fail("Linux is older than 4.17");
  const long cpus = sysconf(_SC_NPROCESSORS_CONF);
  // An ordinary user may lock 516 KB for each CPU. Half is left to the app.
  data_bytes_ = std::max<std::size_t>(page_bytes_, cpus <= 16 ? 256 << 10 : 64 << 10);
  perf_event_attr attributes = switch_records();
  for (long cpu = 0; cpu < cpus; ++cpu) {
    Descriptor event(static_cast<int>(syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!event.is_open()) fail("perf_event_open: {}", describe_errno(errno));
    const std::size_t bytes = page_bytes_ + data_bytes_;
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (pages == MAP_FAILED) fail("mapping perf's buffer: {}", describe_errno(errno));
    buffers_.push_back({std::move(event), {pages, [bytes](void* mapped) { munmap(mapped, bytes); }}});
  }
}

void ContextSwitches::drain(const Buffer& buffer) {
  auto* control = static_cast<perf_event_mmap_page*>(buffer.pages.get());
  const char* data = static_cast<const char*>(buffer.pages.get()) + page_bytes_;
  const std::uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
  for (std::uint64_t tail = control->data_tail; tail < head;) {
    // Records are whole words, so only their bodies wrap around.
    const auto header = read_as<perf_event_header>(data + tail % data_bytes_);
    std::array<char, 128> record{};
    for (std::size_t at = 0; at < header.size && at < record.size(); at += 8) {
      std::memcpy(&record[at], data + (tail + at) % data_bytes_, 8);
    }
    tail += std::max<std::size_t>(header.size, 8);
    if (header.size < sizeof header + sizeof(Trailer) || header.size > record.size()) continue;

    const char* body = record.data() + sizeof header;
    const auto trailer = read_as<Trailer>(record.data() + header.size - sizeof(Trailer));
    const auto add = [&](Event::Kind kind, const auto& ids) -> Event& {
      return early_.emplace_back(
          Event{kind, static_cast<pid_t>(ids.pid), static_cast<pid_t>(ids.tid), Nanoseconds(trailer.time)});
    };
    if (header.type == PERF_RECORD_SWITCH) {
      const bool was_preempted = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
      const Event::Kind out = was_preempted ? Event::Kind::preempted : Event::Kind::blocked;
      add((header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0 ? out : Event::Kind::running, trailer);
    } else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
      const auto task = read_as<TaskRecord>(body);
      add(header.type == PERF_RECORD_FORK ? Event::Kind::born : Event::Kind::ended, task).parent_tid =
          static_cast<pid_t>(task.parent_tid);
    } else if (header.type == PERF_RECORD_COMM) {
      const auto named = read_as<NameRecord>(body);
      add(Event::Kind::named, named).name = text_of(named.name);
    } else if (header.type == PERF_RECORD_LOST) {
      lost_ += read_as<LostRecord>(body).count;
    }
  }
  __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

std::vector<ContextSwitches::Event> ContextSwitches::take_until(Nanoseconds time) {
  for (const Buffer& buffer : buffers_) drain(buffer);
  std::stable_sort(early_.begin(), early_.end(), [](const Event& a, const Event& b) { return a.time < b.time; });
  // A later event may follow from one that reached another CPU's buffer just after that was read.
  const auto later =
      std::partition_point(early_.begin(), early_.end(), [time](const Event& e) { return e.time <= time; });
  std::vector<Event> taken(std::make_move_iterator(early_.begin()), std::make_move_iterator(later));
  early_.erase(early_.begin(), later);
  return taken;
}

}  // namespace frametap::inline system
