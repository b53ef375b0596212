#include "model/stacks.h"

#include <fmt/format.h>
#include "base/text.h"

namespace frametap::inline model {

std::string unnamed_function(const CodeModule& module, std::uint64_t start) {
  if (module.kind != CodeModule::Kind::file) return module.path;
  return fmt::format("{}+{:#x}", file_name(module.path), start);
}

}  // namespace frametap::inline model
