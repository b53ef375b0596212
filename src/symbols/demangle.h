// Turns a symbol into the name that its source has.
#pragma once

#include <string>
#include <string_view>

namespace frametap::symbols {

/// For C, C++ and Rust. It leaves out parameters, template arguments, return types, hashes and what a compiler adds for
/// a clone, so that a function has one name in every build.
std::string function_name(std::string_view symbol);

/// With its parameters and template arguments. A symbol that is not one of C++ stays as it is.
std::string demangled(const std::string& symbol);

/// For a name that is demangled already.
std::string without_arguments(std::string_view name);

}  // namespace frametap::symbols
