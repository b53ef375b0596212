#include "cli/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline cli {
namespace {

/// Put before every value that goes to CLI11, which would take an empty one for a missing one.
constexpr char value_mark = '=';

bool is_boolean(const std::string& word) { return word == "true" || word == "false"; }

class HelpLayout : public CLI::Formatter {
 public:
  explicit HelpLayout(std::string usage) : usage_(std::move(usage)) { column_width(32); }
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: " + usage_ + "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override { return " " + option->get_type_name(); }

 private:
  std::string usage_;
};

}  // namespace

struct Flags::Parser {
  CLI::App app;
  std::string command;
  std::map<const CLI::Option*, std::function<bool(const std::string&)>> optional_values;
  std::map<const CLI::Option*, Choices> choices;  ///< Null stands for the operands.

  [[nodiscard]] std::vector<std::string> shown_names(const std::string& dashes) const {
    std::vector<std::string> names;
    for (const CLI::Option* option : app.get_options()) {
      if (option->get_group().empty()) continue;
      for (const std::string& name : option->get_lnames()) names.push_back(dashes + name);
    }
    return names;
  }

  [[noreturn]] void refuse(const std::string& flag) const {
    std::string hint = suggestion(flag.substr(std::min(flag.size(), flag.find_first_not_of('-'))), shown_names(""));
    if (!hint.empty()) hint.insert(hint.rfind(' ') + 1, "--");
    fail("{0} has no flag {1}.{2} `frametap {0} --help` lists them.", command, flag, hint);
  }

  /// Rewrites the flag at `at` as one word, --name=value, and moves `at` past a value that it takes.
  std::string join_flag(const std::vector<std::string>& arguments, std::size_t& at, Operands operands) {
    const std::string& word = arguments[at];
    const bool is_long = word.starts_with("--");
    const std::string name = word.substr(0, is_long ? word.find('=') : 2);
    const CLI::Option* option = app.get_option_no_throw(name);
    // A long name behind one dash would otherwise be read as a letter and its value.
    const std::string before_equals = word.substr(0, word.find('='));
    if (!is_long && word.size() > 2 && app.get_option_no_throw("-" + before_equals) != nullptr) refuse(before_equals);
    if (option == nullptr) refuse(before_equals);
    if (option == app.get_help_ptr()) return "--help";

    std::string value = word.substr(name.size());
    const auto optional = optional_values.find(option);
    const bool has_next = at + 1 < arguments.size();
    if (!value.empty()) {
      if (value.starts_with('=')) value.erase(0, 1);
    } else if (optional == optional_values.end()) {
      if (!has_next || arguments[at + 1].starts_with("--"))
        fail("{} needs a value: {}.", name, option->get_type_name());
      value = arguments[++at];
    } else if (has_next && optional->second(arguments[at + 1])) {
      // In `profile -f true`, the last word is the program.
      if (operands == Operands::anywhere || at + 2 < arguments.size()) value = arguments[++at];
    }
    return fmt::format("--{}={}{}", option->get_lnames().front(), value_mark, value);
  }

  struct Reading {
    std::vector<std::string> operands;
    bool in_flags = true;
    const CLI::Option* open_flag = nullptr;  ///< The last word, if it is a flag whose value may be still to come.
  };

  /// Runs the handlers.
  Reading read(const std::vector<std::string>& arguments, Operands operands, bool is_unfinished = false) {
    std::vector<std::string> flags;
    Reading reading;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const std::string& word = arguments[at];
      if (reading.in_flags && word == "--") {
        reading.in_flags = false;
      } else if (reading.in_flags && word.size() > 1 && word.starts_with('-')) {
        if (is_unfinished && at + 1 == arguments.size()) reading.open_flag = app.get_option_no_throw(word);
        if (reading.open_flag == nullptr) flags.push_back(join_flag(arguments, at, operands));
      } else {
        reading.operands.push_back(word);
        reading.in_flags = reading.in_flags && operands == Operands::anywhere;
      }
    }
    std::reverse(flags.begin(), flags.end());
    app.parse(flags);
    return reading;
  }

  void complete(const std::vector<std::string>& finished, const std::string& typed, Operands operands) {
    const Reading reading = read(finished, operands, true);
    const CLI::Option* open = reading.open_flag;
    if (open != nullptr && (!optional_values.contains(open) || (choices.contains(open) && !typed.starts_with('-'))))
      return print_choices(choices[open], typed);
    if (reading.in_flags && typed.starts_with('-')) {
      const std::size_t equals = typed.find('=');
      const CLI::Option* option = app.get_option_no_throw(typed.substr(0, equals));
      if (equals == std::string::npos || option == nullptr) return print_choices(one_of(shown_names("--")), typed);
      return print_choices(choices[option], typed.substr(equals + 1), typed.substr(0, equals + 1));
    }
    if (operands == Operands::anywhere) return print_choices(choices[nullptr], typed);
    fmt::print("app {}\n", reading.operands.size() + 1);
  }
};

Flags::Flags(const std::string& command, const std::string& operands, const std::string& purpose,
             const std::string& examples)
    : parser_(std::make_unique<Parser>()) {
  parser_->command = command;
  parser_->app.description(purpose + ".");
  parser_->app.footer("Examples:\n" + examples);
  parser_->app.formatter(std::make_shared<HelpLayout>(fmt::format("frametap {} [OPTIONS] {}", command, operands)));
  parser_->app.set_help_flag("-h,--help", "Print this help.");
}

Flags::~Flags() = default;

void Flags::add(const std::string& names, const std::string& value_name, const std::string& help, Handler handler) {
  const auto run = [name = split(names, ',').back(), handler = std::move(handler)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) handler(value.substr(1));
    } catch (const Error& error) {
      fail("{}: {}", name, error.what());
    }
    return true;
  };
  CLI::Option* option = parser_->app.add_option(names, run, help)->type_name(value_name)->take_all();
  if (help.empty()) option->group("");
}

void Flags::add_optional(const std::string& names, const std::string& value_name, const std::string& help,
                         std::function<bool(const std::string&)> is_value, Handler handler) {
  add(names, value_name, help, std::move(handler));
  parser_->optional_values[parser_->app.get_option(split(names, ',').back())] = std::move(is_value);
}

void Flags::add_switch(const std::string& names, const std::string& help, bool& value) {
  add_optional(names, "", help, is_boolean, [&value](const std::string& text) {
    if (!text.empty() && !is_boolean(text)) fail("'{}' is neither true nor false.", text);
    value = text != "false";
  });
}

void Flags::borrow(const Flags& other, const std::vector<std::string>& hidden,
                   const std::function<void(const std::string&, const std::string&)>& handler) {
  const Parser& theirs = *other.parser_;
  for (const CLI::Option* option : theirs.app.get_options()) {
    std::vector<std::string> names;
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    std::erase_if(names, [this](const std::string& name) { return parser_->app.get_option_no_throw(name) != nullptr; });
    if (names.empty() || !names.back().starts_with("--")) continue;
    add(join(names, ","), option->get_type_name(),
        std::ranges::count(hidden, option->get_lnames().front()) == 0 ? option->get_description() : "",
        [handler, name = option->get_lnames().front(), is_switch = option->get_type_name().empty()](
            const std::string& value) { handler(name, is_switch && value.empty() ? "true" : value); });
    const CLI::Option* own = parser_->app.get_option(names.back());
    if (theirs.optional_values.contains(option)) parser_->optional_values[own] = theirs.optional_values.at(option);
    if (theirs.choices.contains(option)) parser_->choices[own] = theirs.choices.at(option);
  }
}

std::vector<std::string> Flags::long_names() const {
  std::vector<std::string> names;
  for (const CLI::Option* option : parser_->app.get_options())
    std::ranges::copy(option->get_lnames(), std::back_inserter(names));
  return names;
}

void Flags::offer(const std::string& name, Choices choices) {
  parser_->choices[name.empty() ? nullptr : parser_->app.get_option(name)] = std::move(choices);
}

std::optional<std::vector<std::string>> Flags::parse(const std::vector<std::string>& arguments, Operands operands) {
  try {
    if (arguments.size() < 2 || arguments.front() != completion_flag)
      return parser_->read(arguments, operands).operands;
    parser_->complete({arguments.begin() + 1, arguments.end() - 1}, arguments.back(), operands);
  } catch (const CLI::CallForHelp&) {
    if (arguments.front() != completion_flag) std::fputs(parser_->app.help().c_str(), stdout);
  }
  return std::nullopt;
}

std::vector<std::string> list_value(const std::string& value) {
  std::vector<std::string> items = split(value, ',');
  for (std::string& item : items) {
    item = std::string(trim(item));
    if (item.empty()) fail("the list '{}' has an empty item.", value);
  }
  return items;
}

std::int64_t integer_value(const std::string& value, std::int64_t lowest) {
  const std::optional<std::int64_t> number = parse_integer(value);
  if (!number || *number < lowest) fail("'{}' is not a whole number of {} or more.", value, lowest);
  return *number;
}

int pid_value(const std::string& value) {
  const std::int64_t pid = parse_integer(value).value_or(0);
  if (pid < 1 || pid > INT32_MAX) fail("'{}' is not the id of a process.", value);
  return static_cast<int>(pid);
}

}  // namespace frametap::inline cli
