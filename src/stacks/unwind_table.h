// A module's .eh_frame: for an address in its code, how to find the caller's registers.
#pragma once

#include <vector>

#include "stacks/elf_file.h"

namespace frametap::stacks {

/// Offsets are in two's complement. The CFA is the caller's stack pointer.
struct UnwindRule {
  struct Saved {
    enum class How : std::uint8_t { undefined, at_offset, is_offset, in_register, at_expression, is_expression };

    std::uint8_t number;
    How how;
    std::uint64_t value = 0;  ///< An offset from the CFA, or a register.
    std::vector<std::uint8_t> expression;
  };

  enum class State : std::uint8_t { missing, damaged, known };

  State state = State::missing;
  bool is_signal_frame = false;
  std::uint64_t return_register = 0;
  std::uint64_t cfa_register = 0;
  std::uint64_t cfa_offset = 0;
  std::vector<std::uint8_t> cfa_expression;  ///< In place of those two, if it is not empty.
  std::vector<Saved> saved;                  ///< The other registers keep their values.
  std::uint64_t function_start = 0;
};

class UnwindTable {
 public:
  /// It reads the index of .eh_frame_hdr. An entry is read only when it is asked for.
  explicit UnwindTable(const ElfFile& file);

  [[nodiscard]] UnwindRule rule_at(const ElfFile& file, std::uint64_t address) const;

 private:
  /// Both count from the index's own address.
  struct Entry {
    std::int32_t code;
    std::int32_t description;
  };

  std::uint64_t base_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace frametap::stacks
