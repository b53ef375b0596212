// An executable, a library or a debug file. It is read and never mapped, so one that is cut short meanwhile does no
// harm.
#pragma once

#include <elf.h>
#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace frametap::stacks {

class ElfFile {
 public:
  /// Nothing unless it is a 64-bit ELF file.
  static std::optional<ElfFile> open(Descriptor file);

  /// Empty unless all of it is there, and the file is still as it was when it was opened.
  template <class T = std::uint8_t>
  [[nodiscard]] std::vector<T> read(std::uint64_t offset, std::uint64_t count) const {
    if (count > static_cast<std::uint64_t>(status_.st_size) / sizeof(T)) return {};
    std::vector<T> items(count);
    if (!read_at(file_, offset, {reinterpret_cast<std::uint8_t*>(items.data()), count * sizeof(T)}) || !is_unchanged())
      return {};
    return items;
  }
  /// Up to `most` bytes at an address in a loaded segment.
  [[nodiscard]] std::vector<std::uint8_t> read_loaded(std::uint64_t address, std::uint64_t most) const;

  /// The address of the code that is mapped from this offset.
  [[nodiscard]] std::optional<std::uint64_t> address_of_code(std::uint64_t offset) const;
  [[nodiscard]] bool has_code_segment_in(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] const Elf64_Phdr* segment(std::uint32_t type) const;

  [[nodiscard]] std::vector<Elf64_Shdr> sections() const;
  /// Nothing unless the file has its content.
  [[nodiscard]] std::optional<Elf64_Shdr> section(std::string_view name) const;

  /// In hexadecimal. Empty if it has none.
  [[nodiscard]] std::string build_id() const;

  [[nodiscard]] bool is_unchanged() const;
  [[nodiscard]] const Descriptor& descriptor() const { return file_; }
  [[nodiscard]] const struct stat& status() const { return status_; }

 private:
  Descriptor file_;
  struct stat status_ {};
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
};

}  // namespace frametap::stacks
