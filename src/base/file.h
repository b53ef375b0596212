// Descriptors, and the few file operations that need care.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace frametap::inline base {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

using Bytes = std::span<const std::uint8_t>;

/// Fills `buffer` from `offset` on. False if the file ends first or cannot be read.
bool read_at(const Descriptor& file, std::uint64_t offset, std::span<std::uint8_t> buffer);

/// Returns 0, or the errno of the write that failed.
int write_all(const Descriptor& file, Bytes bytes);

/// The first few kilobytes of a file in /proc or /sys, trimmed. Empty if it cannot be read.
std::string read_small_file(const std::string& path);

/// Opens a file for reading, if it is a regular one. A device or a pipe is never opened, even if it takes the file's
/// place meanwhile.
Descriptor open_regular_file(const std::string& path);

}  // namespace frametap::inline base
