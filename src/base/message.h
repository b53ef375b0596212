// What frametap says besides its results. All of it goes to standard error.
#pragma once

#include <cstdio>
#include <string_view>

namespace frametap::inline base {

/// Prints "frametap: TEXT", with further lines indented to match.
void say(std::string_view text, std::FILE* out = stderr);
void warn(std::string_view text);

}  // namespace frametap::inline base
