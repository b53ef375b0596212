// Lines and inlined functions, from DWARF. libdw is loaded at run time, and frametap does without them if it is
// missing.
#pragma once

#include "stacks/elf_file.h"
#include "symbols/wanted.h"

namespace frametap::symbols {

/// A function that is not inlined gets a name here only if no symbol has given it one.
void name_from_dwarf(const stacks::ElfFile& file, Wanted wanted);

bool has_libdw();

}  // namespace frametap::symbols
