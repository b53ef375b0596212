// Rust's two ways of mangling a function's path.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace frametap::symbols {

/// Without its hash and its generic arguments. Nothing if it is not a symbol of Rust's, or cannot be read.
std::optional<std::string> rust_name(std::string_view symbol);

}  // namespace frametap::symbols
