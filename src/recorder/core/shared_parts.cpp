#include "recorder/core/shared_parts.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "recorder/core/recording.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {
namespace {

struct MappedPart {
  std::atomic<char*> whole;
  void* first_page;
  /// The pid of the process while one of its threads moves the first page. A child that was forked just then cannot
  /// know where the page is, and does without the part.
  std::atomic<long> mover;
};

constinit MappedPart mapped_parts[wire::parts.size()]{};

constexpr std::size_t size_of_part(std::size_t part) { return wire::parts[part].end - wire::parts[part].begin; }

std::size_t size_at_start(std::size_t part) { return part == 0 ? size_of_part(0) : getauxval(AT_PAGESZ); }

/// `map` gives the start of a part, or null.
template <class Map>
wire::Counters* start_parts(Map map) {
  for (std::size_t part = 0; part < wire::parts.size(); ++part) {
    mapped_parts[part].first_page = map(wire::parts[part], size_at_start(part));
    if (mapped_parts[part].first_page == nullptr) return unmap_parts(), nullptr;
    system_call(SYS_madvise, mapped_parts[part].first_page, size_at_start(part), MADV_DONTDUMP);
  }
  mapped_parts[0].whole = static_cast<char*>(mapped_parts[0].first_page);
  return static_cast<wire::Counters*>(mapped_parts[0].first_page);
}

[[gnu::cold]] char* grow_part(std::size_t number) {
  MappedPart& part = mapped_parts[number];
  const SignalsBlocked blocked;
  const long pid = system_call(SYS_getpid);
  for (long mover = 0; !part.mover.compare_exchange_strong(mover, pid); mover = 0) {
    if (mover != pid) return part.whole;
    // Not a yield, which would never let a thread of a lower real-time priority finish.
    const timespec nap{0, 20'000};
    system_call(SYS_nanosleep, &nap, nullptr);
  }
  if (part.whole == nullptr) {
    part.whole = static_cast<char*>(to_address(
        system_call(SYS_mremap, part.first_page, size_at_start(number), size_of_part(number), MREMAP_MAYMOVE)));
  }
  part.mover = 0;
  return part.whole;
}

}  // namespace

wire::Counters* map_parts_of_file(long descriptor) {
  return start_parts([descriptor](wire::Part part, std::size_t size) {
    return to_address(system_call(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, part.begin));
  });
}

wire::Counters* keep_parts_of_segment(void* whole) {
  return start_parts([whole](wire::Part part, std::size_t size) {
    char* begin = static_cast<char*>(whole) + part.begin;
    if (const std::size_t rest = part.end - part.begin - size) system_call(SYS_munmap, begin + size, rest);
    return begin;
  });
}

void unmap_parts() {
  for (std::size_t part = 0; part < wire::parts.size() && mapped_parts[part].first_page != nullptr; ++part)
    system_call(SYS_munmap, mapped_parts[part].first_page, size_at_start(part));
  for (MappedPart& part : mapped_parts) part.first_page = part.whole = nullptr;
}

void* shared_at(std::size_t offset) {
  const std::size_t part = wire::part_at(offset);
  char* whole = mapped_parts[part].whole.load(std::memory_order_acquire);
  if (whole == nullptr) whole = grow_part(part);
  if (whole != nullptr) return whole + (offset - wire::parts[part].begin);
  recording.header->lacked_address_space = 1;
  return nullptr;
}

}  // namespace frametap::recorder
