// Names addresses from lists of functions. Each function here leaves those that have a name as they are.
#pragma once

#include "stacks/elf_file.h"
#include "symbols/wanted.h"

namespace frametap::symbols {

/// From .symtab, or else .dynsym. An address beyond a symbol's size does not get its name.
void name_from_symbols(const stacks::ElfFile& file, Wanted wanted);

/// The global and static variables of a file.
class Variables {
 public:
  explicit Variables(stacks::ElfFile file);
  /// That of the variable which holds this byte, counted from where the file's start is mapped. Empty if there is none.
  [[nodiscard]] std::string name_at(std::uint64_t distance) const;

 private:
  stacks::ElfFile file_;
  std::vector<Elf64_Sym> symbols_;  ///< In order.
  Elf64_Shdr strings_{};
};

/// A stripped C library has no symbol for the version of memcpy and its kin that suits this processor. If frametap has
/// loaded the same file, the dynamic linker can tell where each is.
void name_indirect_functions(const stacks::ElfFile& file, const std::string& path, Wanted wanted);

/// From the /tmp/perf-PID.map that a JIT has written since `started`. An address that it has used for two functions
/// gets no name.
void name_from_perf_map(std::int64_t pid, std::time_t started, Wanted wanted);

}  // namespace frametap::symbols
