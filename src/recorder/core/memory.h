// Memory without malloc, and reads of memory that may not be there.
#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <new>

#include <atomic>
#include "recorder/core/system_call.h"

namespace frametap::recorder {

/// Whether the app has all its new memory locked, and has only so much that it may lock.
inline constinit std::atomic<bool> app_locks_scarce_memory{false};

/// Zeroed pages, which take room only once they are touched. Null if there are none.
inline void* map_pages(std::size_t bytes) {
  const bool avoids_lock = app_locks_scarce_memory.load(std::memory_order_relaxed);
  void* pages = to_address(system_call(SYS_mmap, nullptr, avoids_lock ? 1 : bytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (!avoids_lock || pages == nullptr) return pages;
  // What a mapping grows by is locked only if the mapping is.
  system_call(SYS_munlock, pages, 1);
  void* grown = to_address(system_call(SYS_mremap, pages, 1, bytes, MREMAP_MAYMOVE));
  if (grown == nullptr) system_call(SYS_munmap, pages, 1);
  return grown;
}

inline void unmap_pages(void* pages, std::size_t bytes) { system_call(SYS_munmap, pages, bytes); }

/// Whether the 8 bytes at `address` can be read. The kernel copies a new signal mask before it looks at how to apply
/// it, so this request always fails, in one of two ways.
inline bool is_readable(Word address) {
  constexpr int no_such_operation = -1;
  return address != 0 && system_call(SYS_rt_sigprocmask, no_such_operation, address, nullptr, 8) == -EINVAL;
}

/// The same for a range, of whatever alignment.
inline bool are_readable(Word address, std::size_t size) {
  constexpr Word page = 4096;
  for (Word at = address / page * page; at < address + size; at += page) {
    if (!is_readable(at)) return false;
  }
  return address + size > address;
}

/// The word at an address that the app gave as a handle, or 0 if there is none.
inline Word peek(Word address) {
  return address % sizeof(Word) == 0 && is_readable(address) ? *reinterpret_cast<const Word*>(address) : 0;
}

}  // namespace frametap::recorder
