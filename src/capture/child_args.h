// The collector's part in --child-args.
#pragma once

#include <string>
#include <vector>

#include "wire/child_args.h"

namespace frametap {

struct ChildRule {
  std::string name;
  std::vector<std::string> words;
};

/// Takes NAME=ARGS. Fails if it is not that, or if the rules no longer fit.
void add_child_rule(const std::string& text, std::vector<ChildRule>& rules);

void publish(const std::vector<ChildRule>& rules, wire::ChildArgs& shared);
/// For the app itself.
std::vector<std::string> with_child_args(std::vector<std::string> command, wire::ChildArgs& shared);
std::vector<std::string> unused_child_names(const wire::ChildArgs& shared);

}  // namespace frametap
