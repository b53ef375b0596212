#include "system/perf_rings.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <array>
#include "base/error.h"
#include "base/text.h"

namespace frametap::inline system {
namespace {

Descriptor open_event(perf_event_attr& attributes, pid_t pid, std::size_t cpu) {
  return Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace

std::pair<long, long> kernel_version() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const long major = std::strtol(system.release, &rest, 10);
  return {major, *rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0};
}

perf_event_attr software_event(std::uint64_t config) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = config;
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  // An ordinary user may mostly have no other kind.
  attributes.exclude_kernel = attributes.exclude_hv = 1;
  attributes.inherit = attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

PerfRings::PerfRings(perf_event_attr attributes, pid_t pid, std::size_t ring_bytes)
    : pid_(pid),
      page_bytes_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))),
      data_bytes_(std::max(page_bytes_, ring_bytes)) {
  for (const auto cpus = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF)); rings_.size() < cpus;) {
    Descriptor event = open_event(attributes, pid, rings_.size());
    if (!event.is_open()) fail("perf_event_open: {}", describe_errno(errno));
    const std::size_t bytes = page_bytes_ + data_bytes_;
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (pages == MAP_FAILED) fail("mapping perf's buffer: {}", describe_errno(errno));
    rings_.push_back({std::move(event), {pages, [bytes](void* mapped) { munmap(mapped, bytes); }}});
  }
}

std::optional<std::size_t> PerfRings::add(perf_event_attr attributes) {
  std::vector<Descriptor> events;
  for (const Ring& ring : rings_) {
    events.push_back(open_event(attributes, pid_, events.size()));
    if (ioctl(events.back().get(), PERF_EVENT_IOC_SET_OUTPUT, ring.event.get()) != 0) return std::nullopt;
  }
  added_.push_back(std::move(events));
  return added_.size();
}

void PerfRings::enable(std::size_t event, bool is_on) {
  for (std::size_t cpu = 0; cpu < rings_.size(); ++cpu)
    ioctl((event == 0 ? rings_[cpu].event : added_[event - 1][cpu]).get(),
          is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void PerfRings::drain(const std::function<void(const perf_event_header&, Bytes)>& take) {
  for (const Ring& ring : rings_) {
    auto* control = static_cast<perf_event_mmap_page*>(ring.pages.get());
    const Bytes data(static_cast<const std::uint8_t*>(ring.pages.get()) + page_bytes_, data_bytes_);
    const std::uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t tail = control->data_tail; tail < head;) {
      // Records are whole words, so only their bodies wrap around.
      perf_event_header header{};
      std::memcpy(&header, &data[tail % data_bytes_], sizeof header);
      const std::size_t size = std::clamp<std::size_t>(header.size, sizeof header, data_bytes_) - sizeof header;
      Bytes body = data.subspan((tail + sizeof header) % data_bytes_);
      if (body.size() < size) {
        wrapped_.assign(body.begin(), body.end());
        wrapped_.insert(wrapped_.end(), data.data(), data.data() + size - body.size());
        body = wrapped_;
      }
      if (std::array<std::uint64_t, 2> id_and_count{}; header.type == PERF_RECORD_LOST && size >= sizeof id_and_count) {
        std::memcpy(id_and_count.data(), body.data(), sizeof id_and_count);
        lost_ += id_and_count[1];
      } else {
        take(header, body.first(size));
      }
      __atomic_store_n(&control->data_tail, tail += sizeof header + size, __ATOMIC_RELEASE);
    }
  }
}

void PerfRings::watch(std::vector<pollfd>& descriptors) const {
  for (const Ring& ring : rings_) descriptors.push_back({ring.event.get(), POLLIN, 0});
}

}  // namespace frametap::inline system
