// Descriptors, and the few file operations that need care.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace frametap {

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

/// The user who started this process with sudo, if one did.
std::optional<std::int64_t> sudo_caller();

void give_folder_to_sudo_caller(const std::string& path);

/// Creates a file that must not exist yet. Nothing if it does. Under sudo, it belongs to the user who called sudo.
std::optional<Descriptor> create_new_file(const std::string& path);

/// Opens an existing file for writing, without emptying it. Under sudo, it too is given to the caller.
Descriptor open_to_overwrite(const std::string& path);

/// Does nothing to a device or a pipe.
void empty_file(const Descriptor& file, const std::string& path);

}  // namespace frametap
