#include "export/timeline/tracy_trees.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/scratch.h"

namespace frametap::tracy {
namespace {

/// Beyond these, a span goes into the tree that has been free for longest, and nothing is put inside it.
constexpr std::size_t searched_trees = 16;
constexpr std::size_t most_held_bytes = 8 << 20;

std::int64_t step_to(Nanoseconds time, Nanoseconds& reference) {
  return (time - std::exchange(reference, time)).count();
}

}  // namespace

template <class... Values>
void Forests::append(Tree& tree, Values... values) {
  std::array<std::uint8_t, (sizeof values + ...)> bytes{};
  std::uint8_t* at = bytes.data();
  ((std::memcpy(at, &values, sizeof values), at += sizeof values), ...);
  tree.bytes.insert(tree.bytes.end(), bytes.begin(), bytes.end());
  held_bytes_ += bytes.size();
}

void Forests::add(std::uint32_t owner, const Node& node) {
  if (held_bytes_ > most_held_bytes) spill();
  auto& [trees, further] = forests_[owner];
  for (std::size_t index = 0; index < searched_trees; ++index) {
    if (add_to(index < trees.size() ? trees[index] : trees.emplace_back(), node)) return;
  }
  std::size_t index = trees.size();
  if (!further.empty() && further.top().first <= node.start) {
    index = further.top().second;
    further.pop();
  }
  add_to(index < trees.size() ? trees[index] : trees.emplace_back(), node);
  further.emplace(node.end, index);
}

bool Forests::add_to(Tree& tree, const Node& node) {
  while (!tree.path.empty() && tree.path.back().end <= node.start && tree.path.back().end < node.end) close_last(tree);
  if (!tree.path.empty() && tree.path.back().end < node.end) return false;
  ++(tree.path.empty() ? tree.outermost : tree.path.back().children);
  ++tree.zones;
  if (is_of_gpus_) {
    // After the location come its thread and its call stack, which it has none of.
    append(tree, step_to(node.issued, tree.issued), step_to(node.start, tree.time), node.location,
           std::array<char, 5>{}, std::uint64_t{0});
  } else {
    append(tree, node.location, step_to(node.start, tree.time), node.text, std::uint32_t{0});
  }
  tree.path.emplace_back(node).children_at = tree.bytes_on_disk + tree.bytes.size() - (is_of_gpus_ ? 8 : 4);
  // Nothing is inside one that took no time.
  if (node.start == node.end) close_last(tree);
  return true;
}

void Forests::close_last(Tree& tree) {
  const Node& node = tree.path.back();
  if (is_of_gpus_) append(tree, step_to(node.issued, tree.issued));
  append(tree, step_to(node.end, tree.time));
  ++zones_;
  parents_ += node.children > 0 ? 1 : 0;
  if (node.children_at >= tree.bytes_on_disk) {
    std::memcpy(&tree.bytes[node.children_at - tree.bytes_on_disk], &node.children, sizeof node.children);
  } else {
    const Tree::Extent& extent =
        *std::prev(std::ranges::upper_bound(tree.extents, node.children_at, {}, &Tree::Extent::first));
    const auto offset = static_cast<off_t>(extent.offset + node.children_at - extent.first);
    if (pwrite(file_.get(), &node.children, sizeof node.children, offset) < 0) fail_for_scratch(describe_errno(errno));
  }
  tree.path.pop_back();
}

void Forests::spill() {
  if (!file_.is_open()) file_ = scratch_file();
  for (auto& [owner, forest] : forests_) {
    for (Tree& tree : forest.trees) {
      if (tree.bytes.empty()) continue;
      if (const int error = write_all(file_, tree.bytes)) fail_for_scratch(describe_errno(error));
      tree.extents.push_back({tree.bytes_on_disk, file_size_, tree.bytes.size()});
      tree.bytes_on_disk += tree.bytes.size();
      file_size_ += tree.bytes.size();
      tree.bytes = std::vector<std::uint8_t>();
    }
  }
  held_bytes_ = 0;
}

void Forests::finish() {
  for (auto& [owner, forest] : forests_) {
    for (Tree& tree : forest.trees) {
      while (!tree.path.empty()) close_last(tree);
    }
  }
}

void Forests::write(const Tree& tree, Output& out) const {
  std::vector<std::uint8_t> piece;
  for (const Tree::Extent& extent : tree.extents) {
    for (std::uint64_t at = 0; at < extent.size; at += piece.size()) {
      piece.resize(std::min<std::uint64_t>(extent.size - at, 256 << 10));
      if (!read_at(file_, extent.offset + at, piece)) fail_for_scratch(describe_errno(errno));
      out.write_bytes(piece.data(), piece.size());
    }
  }
  if (!tree.bytes.empty()) out.write_bytes(tree.bytes.data(), tree.bytes.size());
}

}  // namespace frametap::tracy
