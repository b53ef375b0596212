// The collector's part in --child-args.
#pragma once

#include <string>
#include <vector>

#include <atomic>
#include "launch/environment.h"
#include "wire/child_args.h"

namespace frametap::inline launch {

struct ChildRule {
  std::string name;
  std::vector<std::string> words;
};

/// Takes NAME=ARGS. Fails if it is not that, or if the rules no longer fit.
void add_child_rule(const std::string& text, std::vector<ChildRule>& rules);

/// Gives the rules to the app's recorders, in place of those of a frametap further out.
void publish(const std::vector<ChildRule>& rules, Environment& environment);

/// For the app itself. Marks the rules that apply in `used_rules`.
std::vector<std::string> with_child_args(std::vector<std::string> command, const std::vector<ChildRule>& rules,
                                         std::atomic<std::uint32_t>& used_rules);

}  // namespace frametap::inline launch
