// The addresses that stacks have had, apart from the collector's own state, so that another thread can name them.
#pragma once

#include <ctime>
#include <memory>

#include "stacks/module.h"
#include "symbols/wanted.h"

namespace frametap::inline collect {

struct NamedCode {
  std::vector<CodeName> names;
  std::vector<CodeModule> stripped;  ///< With the packages that have their symbols.
  bool lacks_libdw = false;
};

struct CodeToName {
  struct InModule {
    std::shared_ptr<const stacks::Module> module;  ///< Only its file and its pid are used, which never change.
    CodeModule row;
    std::vector<symbols::WantedAddress> addresses;
    bool is_worth_a_download;
  };

  /// It reads the modules' files, which takes a while.
  NamedCode name() &&;

  std::vector<InModule> modules;
  std::vector<std::string> folders;  ///< Those of --symbols.
  std::time_t started = 0;           ///< When the recording did.
};

}  // namespace frametap::inline collect
