// Arranges spans as Tracy stores them: in trees, each zone before those inside it.
#pragma once

#include <deque>
#include <functional>
#include <queue>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace frametap::tracy {

struct Node {
  Nanoseconds start;
  Nanoseconds end;
  std::int16_t location;
  std::uint32_t children;
  std::uint32_t extra;  ///< The place of a CPU zone's text, or the place of a GPU zone's time of issue.
};

struct Tree {
  std::deque<Node> nodes;
  std::uint32_t outermost = 0;
  std::vector<Node*> path;
};

/// A span that overlaps another without lying inside it goes into a further tree.
class Forest {
 public:
  /// In order of start, and the longer first.
  void add(const Node& node) {
    for (std::size_t index = 0; index < searched_trees; ++index) {
      if (add_to(index < trees_.size() ? trees_[index] : trees_.emplace_back(), node)) return;
    }
    std::size_t index = trees_.size();
    if (!further_.empty() && further_.top().first <= node.start) {
      index = further_.top().second;
      further_.pop();
    }
    add_to(index < trees_.size() ? trees_[index] : trees_.emplace_back(), node);
    further_.emplace(node.end, index);
  }

  [[nodiscard]] const std::deque<Tree>& trees() const { return trees_; }

 private:
  /// Beyond these, a span goes into the tree that has been free for longest, and nothing is put inside it.
  static constexpr std::size_t searched_trees = 16;
  using FreeFrom = std::pair<Nanoseconds, std::size_t>;

  /// False if it does not fit.
  static bool add_to(Tree& tree, const Node& node) {
    while (!tree.path.empty() && tree.path.back()->end <= node.start && tree.path.back()->end < node.end)
      tree.path.pop_back();
    if (!tree.path.empty() && tree.path.back()->end < node.end) return false;
    ++(tree.path.empty() ? tree.outermost : tree.path.back()->children);
    tree.path.push_back(&tree.nodes.emplace_back(node));
    // Nothing is inside one that took no time.
    if (node.start == node.end) tree.path.pop_back();
    return true;
  }

  std::deque<Tree> trees_;
  std::priority_queue<FreeFrom, std::vector<FreeFrom>, std::greater<>> further_;
};

/// Calls `open` and `close` for each node, in the order in which Tracy stores their two halves.
template <class Open, class Close>
void walk(const Tree& tree, Open open, Close close) {
  std::vector<std::pair<const Node*, std::uint32_t>> path;
  for (const Node& node : tree.nodes) {
    open(node);
    if (!path.empty()) --path.back().second;
    for (path.emplace_back(&node, node.children); !path.empty() && path.back().second == 0; path.pop_back())
      close(*path.back().first);
  }
}

}  // namespace frametap::tracy
