#include "model/stacks.h"

#include <fmt/format.h>

namespace frametap::inline model {

std::string unnamed_function(const CodeModule& module, std::uint64_t start) {
  if (module.kind != CodeModule::Kind::file) return module.path;
  return fmt::format("{}+{:#x}", module.path.substr(module.path.rfind('/') + 1), start);
}

}  // namespace frametap::inline model
