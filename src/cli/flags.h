// A command's flags. CLI11 parses them and writes the help; this adds nsys's habits and frametap's messages.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/completion.h"

namespace frametap::inline cli {

class Flags {
 public:
  /// Gets the value each time the flag is given. If it fails, the flag's name is put before its message.
  using Handler = std::function<void(const std::string&)>;

  Flags(const std::string& command, const std::string& operands, const std::string& purpose,
        const std::string& examples);
  ~Flags();
  Flags(const Flags&) = delete;
  Flags& operator=(const Flags&) = delete;

  /// `names` is like "-o,--output". With no `help`, the flag is left out of the help.
  void add(const std::string& names, const std::string& value_name, const std::string& help, Handler handler);
  /// The value may be left out, and is then empty. A separate word is taken as the value only if `is_value` says so.
  void add_optional(const std::string& names, const std::string& value_name, const std::string& help,
                    std::function<bool(const std::string&)> is_value, Handler handler);
  /// A flag that may be followed by true or false.
  void add_switch(const std::string& names, const std::string& help, bool& value);

  /// Adds those of `other`'s flags that this lacks, under the names that are free. `handler` gets a flag's first long
  /// name and its value. Those that `hidden` names in that way are left out of the help.
  void borrow(const Flags& other, const std::vector<std::string>& hidden,
              const std::function<void(const std::string&, const std::string&)>& handler);

  /// What the shell's completion offers for a flag's value or, with no name, for an operand.
  void offer(const std::string& name, Choices choices);

  [[nodiscard]] std::vector<std::string> long_names() const;

  enum class Operands { anywhere, end_the_flags };

  /// Runs the handlers and returns the operands. Returns nothing after printing the help, or a completion.
  std::optional<std::vector<std::string>> parse(const std::vector<std::string>& arguments, Operands operands);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

/// The items of a comma-separated list, trimmed. Fails on an empty item.
std::vector<std::string> list_value(const std::string& value);

std::int64_t integer_value(const std::string& value, std::int64_t lowest);
int pid_value(const std::string& value);

}  // namespace frametap::inline cli
