#include "symbols/demangle.h"

#include <cxxabi.h>
#include <re2/re2.h>

#include <memory>

#include "symbols/rust_names.h"

namespace frametap::symbols {

std::string without_arguments(std::string_view name) {
  static const RE2 operator_signs(
      R"(operator(?:\(\)|\[\]| ?(?:new|delete)(?:\[\])?|<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,]+| [\w: *&]+))");
  std::string plain;
  int depth = 0;
  while (!name.empty()) {
    const bool starts_word = plain.empty() || plain.back() == ':' || plain.back() == ' ';
    re2::StringPiece rest(name.data(), name.size());
    if (name.starts_with("operator") && RE2::Consume(&rest, operator_signs)) {
      if (depth == 0) plain += name.substr(0, name.size() - rest.size());
      name.remove_prefix(name.size() - rest.size());
      continue;
    }
    if (constexpr std::string_view unnamed = "(anonymous namespace)::"; name.starts_with(unnamed)) {
      name.remove_prefix(unnamed.size());
      continue;
    }
    const char letter = name.front();
    name.remove_prefix(1);
    if (letter == '<' || letter == '(' || letter == '[') {
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      depth = std::max(0, depth - 1);
      // What follows a function's parameters says nothing of its name.
      for (const std::string_view word : {" const", " volatile", " &&", " &"}) {
        if (depth == 0 && letter == ')' && name.starts_with(word)) name.remove_prefix(word.size());
      }
    } else if (depth == 0 && letter == ' ') {
      // What came before was a return type, unless more of the same name follows.
      if (!starts_word && !name.starts_with('<') && !name.starts_with('[') && plain.find('{') == std::string::npos)
        plain.clear();
    } else if (depth == 0) {
      plain += letter;
    }
  }
  return plain;
}

std::string demangled(const std::string& symbol) {
  // The demangler's time grows quickly with a symbol's length.
  if (!symbol.starts_with("_Z") || symbol.size() > 4096) return symbol;
  const std::unique_ptr<char, void (*)(void*)> whole(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                     std::free);
  return whole ? whole.get() : symbol;
}

std::string function_name(std::string_view symbol) {
  if (std::optional<std::string> name = rust_name(symbol)) return *name;
  static const RE2 suffix(R"((@.*|(\.(cold|part|isra|constprop|lto_priv|llvm|localalias|__uniq|warm|org)(\.\d+)?)+)$)");
  std::string plain(symbol);
  RE2::Replace(&plain, suffix, "");
  const std::string whole = demangled(plain);
  const std::string name = whole != plain ? without_arguments(whole) : "";
  return name.empty() ? plain : name;
}

}  // namespace frametap::symbols
