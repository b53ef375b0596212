// Takes passwords, tokens and keys out of command lines, since captures and results are passed around.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace frametap::inline base {

/// For any text, such as a script or a URL.
std::string without_secrets(std::string_view text);

/// For the words of a command, where a secret may be a word of its own or have blanks in it.
std::vector<std::string> without_secrets(std::vector<std::string> words);

/// For what shell_line() has made of a command.
std::string line_without_secrets(const std::string& line);

}  // namespace frametap::inline base
