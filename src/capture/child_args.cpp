#include "capture/child_args.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace frametap {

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
  if (rules.size() > Shared::most_rules || words > Shared::most_words ||
      rule.name.size() >= sizeof(Shared::Rule::name) || join(rule.words, " ").size() >= sizeof(Shared::Rule::words))
    fail("there is room for {} rules of 8 KB each, and for {} arguments in all.", Shared::most_rules,
         Shared::most_words);
}

void publish(const std::vector<ChildRule>& rules, wire::ChildArgs& shared) {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    wire::ChildArgs::Rule& rule = shared.rules[i];
    rules[i].name.copy(rule.name, sizeof rule.name);
    join(rules[i].words, std::string_view("\0", 1)).copy(rule.words, sizeof rule.words);
    rule.word_count = static_cast<std::uint32_t>(rules[i].words.size());
  }
}

std::vector<std::string> with_child_args(std::vector<std::string> command, wire::ChildArgs& shared) {
  char* extra[wire::ChildArgs::most_words];
  const std::size_t count =
      shared.find_extra(std::filesystem::path(command.front()).filename().c_str(), c_strings(command).data(), extra);
  command.insert(command.end(), extra, extra + count);
  return command;
}

std::vector<std::string> unused_child_names(const wire::ChildArgs& shared) {
  std::vector<std::string> names;
  for (const wire::ChildArgs::Rule& rule : shared.rules) {
    if (rule.name[0] != '\0' && rule.was_used.load() == 0) names.push_back(text_of(rule.name));
  }
  return names;
}

}  // namespace frametap
