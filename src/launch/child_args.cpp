#include "launch/child_args.h"

#include <filesystem>

#include <algorithm>
#include "base/error.h"
#include "base/text.h"

namespace frametap::inline launch {
namespace {

std::string encode(const ChildRule& rule) {
  std::string value;
  const auto add = [&value](const std::string& field) {
    for (const char c : field) value += c == ',' || c == '\\' ? std::string{'\\', c} : std::string{c};
    value += ',';
  };
  add(rule.name);
  std::ranges::for_each(rule.words, add);
  return value;
}

}  // namespace

void add_child_rule(const std::string& text, std::vector<ChildRule>& rules) {
  using Shared = wire::ChildArgs;
  const std::size_t equals = text.find('=');
  const ChildRule rule{text.substr(0, equals), shell_words(equals != std::string::npos ? text.substr(equals + 1) : "")};
  if (rule.name.empty() || rule.name.starts_with('-') || rule.words.empty())
    fail("'{}' is not NAME=ARGS. Write it like 'kit=--/app/profilerBackend=tracy'.", text);
  if (rule.name.find('/') != std::string::npos) fail("'{}' is a path. Give the program's file name alone.", rule.name);
  rules.push_back(rule);
  std::size_t words = 0;
  for (const ChildRule& each : rules) words += each.words.size();
  if (rules.size() > Shared::most_rules || words > Shared::most_words || rule.name.size() >= Shared::most_name_bytes ||
      join(rule.words, " ").size() >= Shared::most_word_bytes)
    fail("there is room for {} rules of 8 KB each, and for {} arguments in all.", Shared::most_rules,
         Shared::most_words);
}

void publish(const std::vector<ChildRule>& rules, Environment& environment) {
  for (std::size_t number = 0; number < wire::ChildArgs::most_rules; ++number) {
    const std::string name = fmt::format("{}{:x}", wire::child_rule_variable, number);
    number < rules.size() ? environment.set(name, encode(rules[number])) : environment.unset(name);
  }
}

std::vector<std::string> with_child_args(std::vector<std::string> command, const std::vector<ChildRule>& rules,
                                         std::atomic<std::uint32_t>& used_rules) {
  wire::ChildArgs decoded{};
  std::vector<std::string> rooms(rules.size());
  for (std::size_t number = 0; number < rules.size(); ++number) {
    const std::string value = rooms[number] = encode(rules[number]);
    decoded.rules[number] = wire::ChildArgs::decode(value.c_str(), rooms[number].data());
  }
  char* words[wire::ChildArgs::most_words];
  const wire::ChildArgs::Extra extra =
      decoded.find_extra(std::filesystem::path(command.front()).filename().c_str(), c_strings(command).data(), words);
  used_rules |= extra.used_rules;
  command.insert(command.end(), words, words + extra.count);
  return command;
}

}  // namespace frametap::inline launch
