// Arranges spans as Tracy stores them: in trees, each zone before those inside it.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <queue>
#include <vector>

#include "base/external_sorter.h"
#include "base/time.h"
#include "model/ids.h"

namespace frametap::tracy {

struct Node {
  Nanoseconds start;
  Nanoseconds end;
  Nanoseconds issued;      ///< Of a GPU zone.
  std::uint32_t text = 0;  ///< The index of a CPU zone's text.
  std::int16_t location = 0;
  std::uint32_t children = 0;
  std::uint32_t owner = 0, tree = 0, number = 0;  ///< The order in the file.
};

struct Tree {
  std::uint32_t zones = 0;
  std::uint32_t outermost = 0;
  std::vector<Node> path;  ///< The zones that may still get children.
};

/// The trees of all threads, or of all GPU queues. A span that overlaps another without lying inside it goes into a
/// further tree. The zones wait on disk.
class Forests {
 public:
  struct Forest {
    std::deque<Tree> trees;
    std::priority_queue<std::pair<Nanoseconds, std::uint32_t>, std::vector<std::pair<Nanoseconds, std::uint32_t>>,
                        std::greater<>>
        free_from;
  };

  /// Each owner's come in order of start, and the longer first.
  void add(std::uint32_t owner, Node node) {
    Forest& forest = forests_[node.owner = owner];
    for (node.tree = 0; node.tree < searched_trees; ++node.tree) {
      if (add_to(forest, node)) return;
    }
    node.tree = static_cast<std::uint32_t>(forest.trees.size());
    if (!forest.free_from.empty() && forest.free_from.top().first <= node.start) {
      node.tree = forest.free_from.top().second;
      forest.free_from.pop();
    }
    add_to(forest, node);
    forest.free_from.emplace(node.end, node.tree);
  }

  /// For a thread that may have no zones.
  void add_owner(std::uint32_t owner) { forests_[owner]; }

  void finish() {
    for (auto& [owner, forest] : forests_) {
      for (Tree& tree : forest.trees) {
        while (!tree.path.empty()) close_last(tree);
      }
    }
  }

  [[nodiscard]] const std::map<std::uint32_t, Forest>& by_owner() const { return forests_; }
  [[nodiscard]] std::uint64_t zones() const { return zones_; }
  [[nodiscard]] std::uint64_t parents() const { return parents_; }

  /// Calls `open` and `close` for each node of the next tree, in the order in which Tracy stores their two halves.
  void walk(const Tree& tree, auto open, auto close) {
    std::vector<Node> path;
    for (std::uint32_t count = 0; count < tree.zones; ++count) {
      if (!path.empty()) --path.back().children;
      open(path.emplace_back(*nodes_.next()));
      for (; !path.empty() && path.back().children == 0; path.pop_back()) close(path.back());
    }
  }

 private:
  /// Beyond these, a span goes into the tree that has been free for longest, and nothing is put inside it.
  static constexpr std::uint32_t searched_trees = 16;

  struct InFileOrder {
    bool operator()(const Node& a, const Node& b) const {
      return std::tie(a.owner, a.tree, a.number) < std::tie(b.owner, b.tree, b.number);
    }
  };

  /// False if it does not fit.
  bool add_to(Forest& forest, Node& node) {
    Tree& tree = node.tree < forest.trees.size() ? forest.trees[node.tree] : forest.trees.emplace_back();
    while (!tree.path.empty() && tree.path.back().end <= node.start && tree.path.back().end < node.end)
      close_last(tree);
    if (!tree.path.empty() && tree.path.back().end < node.end) return false;
    ++(tree.path.empty() ? tree.outermost : tree.path.back().children);
    node.number = tree.zones++;
    tree.path.push_back(node);
    // Nothing is inside one that took no time.
    if (node.start == node.end) close_last(tree);
    return true;
  }

  void close_last(Tree& tree) {
    ++zones_;
    parents_ += tree.path.back().children > 0 ? 1 : 0;
    nodes_.add(tree.path.back());
    tree.path.pop_back();
  }

  std::map<std::uint32_t, Forest> forests_;
  ExternalSorter<Node, InFileOrder> nodes_;
  std::uint64_t zones_ = 0;
  std::uint64_t parents_ = 0;
};

}  // namespace frametap::tracy
