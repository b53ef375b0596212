// Names the addresses of modules, from whatever each has.
#pragma once

#include <memory>

#include "model/spans.h"
#include "symbols/debug_files.h"
#include "symbols/wanted.h"

namespace frametap::symbols {

struct ModuleToName {
  CodeModule* row;
  const stacks::ElfFile* file;  ///< Null if it is not at hand.
  std::vector<WantedAddress> addresses;
  bool is_worth_a_download = true;
  bool lacks_libdw = false;  ///< A result: it has DWARF that could not be read.
};

/// It works on several modules at once.
void name_modules(std::vector<ModuleToName>& modules, DebugFiles& debug_files);

/// The same capture, with the names that the files in `folders` and this machine's own give it.
std::unique_ptr<CaptureReader> with_symbols(std::unique_ptr<CaptureReader> reader,
                                            const std::vector<std::string>& folders);

}  // namespace frametap::symbols
