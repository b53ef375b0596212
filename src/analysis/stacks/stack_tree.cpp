#include "analysis/stacks/stack_tree.h"

#include <algorithm>

namespace frametap::inline analysis {

std::vector<std::pair<StackId, StackWeight>> cpu_time_by_stack(const CaptureReader& reader,
                                                               const Selection& selection) {
  std::unordered_map<StackId, StackWeight> sums;
  for_each_row<StackSample>(reader, [&](const StackSample& sample) {
    if (sample.kind == StackSample::Kind::cpu && selection.keeps(sample)) sums[sample.stack] += {sample.weight, 1};
  });
  std::vector<std::pair<StackId, StackWeight>> all(sums.begin(), sums.end());
  std::ranges::sort(all, {}, [](const auto& each) { return each.first; });
  return all;
}

StackFrame StackTree::Node::heaviest_line() const {
  const auto most = std::ranges::max_element(lines, {}, [](const auto& each) { return each.second; });
  return {function, most != lines.end() ? most->first : 0};
}

void StackTree::add(std::span<const StackFrame> frames, StackWeight weight) {
  std::uint32_t at = 0;
  nodes[at].total += weight;
  for (const auto& [function, line] : frames) {
    const auto [entry, is_new] =
        by_parent_and_function_.try_emplace(std::uint64_t{at} << 32 | index_of(function), nodes.size());
    if (is_new) {
      nodes[at].children.push_back(entry->second);
      nodes.push_back({function, nodes[at].depth + 1});
    }
    Node& node = nodes[at = entry->second];
    node.total += weight;
    if (line != 0) node.lines[line] += weight.time;
  }
  nodes[at].self += weight;
}

}  // namespace frametap::inline analysis
