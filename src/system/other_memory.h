// Reads the memory of another process, which goes on running.
#pragma once

#include <sys/uio.h>

#include <cstdint>

namespace frametap::inline system {

/// Returns the number of bytes, which ends at the first page that cannot be read. If it is 0, errno says why.
inline std::size_t read_other_memory(std::int64_t pid, std::uint64_t address, void* to, std::size_t size) {
  const iovec here{to, size}, there{reinterpret_cast<void*>(address), size};
  const ssize_t count = process_vm_readv(static_cast<pid_t>(pid), &here, 1, &there, 1, 0);
  return count > 0 ? static_cast<std::size_t>(count) : 0;
}

template <class T>
bool read_other_memory(std::int64_t pid, std::uint64_t address, T& value) {
  return read_other_memory(pid, address, &value, sizeof value) == sizeof value;
}

}  // namespace frametap::inline system
