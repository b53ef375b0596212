// Arranges spans as Tracy stores them: in trees, each zone before those inside it. A tree is encoded as it grows, and
// waits on disk for its turn in the file.
#pragma once

#include <deque>
#include <map>
#include <queue>

#include "base/file.h"
#include "base/time.h"
#include "import/tracy/container.h"

namespace frametap::tracy {

struct Node {
  Nanoseconds start;
  Nanoseconds end;
  Nanoseconds issued;      ///< Of a GPU zone.
  std::uint32_t text = 0;  ///< The index of a CPU zone's text.
  std::int16_t location = 0;
  std::uint32_t children = 0;
  std::uint64_t children_at = 0;  ///< Where their number goes among the tree's bytes, once it is known.
};

struct Tree {
  /// Some of its bytes, in the scratch file.
  struct Extent {
    std::uint64_t first, offset, size;
  };

  std::uint64_t zones = 0;
  std::uint32_t outermost = 0;
  std::vector<Node> path;        ///< The zones that may still get children.
  Nanoseconds time{}, issued{};  ///< Each time is stored as its difference from the one before.
  std::vector<Extent> extents;
  std::uint64_t bytes_on_disk = 0;
  std::vector<std::uint8_t> bytes;  ///< Those after the extents.
};

/// The trees of all threads, or of all GPU queues. A span that overlaps another without lying inside it goes into a
/// further tree.
class Forests {
 public:
  struct Forest {
    using FreeFrom = std::pair<Nanoseconds, std::size_t>;

    std::deque<Tree> trees;
    std::priority_queue<FreeFrom, std::vector<FreeFrom>, std::greater<>> further;
  };

  explicit Forests(bool is_of_gpus) : is_of_gpus_(is_of_gpus) {}

  /// Each owner's come in order of start, and the longer first.
  void add(std::uint32_t owner, const Node& node);
  /// For a thread that may have no zones.
  void add_owner(std::uint32_t owner) { forests_[owner]; }
  void finish();

  [[nodiscard]] const std::map<std::uint32_t, Forest>& by_owner() const { return forests_; }
  [[nodiscard]] std::uint64_t zones() const { return zones_; }
  [[nodiscard]] std::uint64_t parents() const { return parents_; }
  void write(const Tree& tree, Output& out) const;

 private:
  /// False if it does not fit.
  bool add_to(Tree& tree, const Node& node);
  void close_last(Tree& tree);
  template <class... Values>
  void append(Tree& tree, Values... values);
  void spill();

  bool is_of_gpus_;
  std::map<std::uint32_t, Forest> forests_;
  std::uint64_t zones_ = 0;
  std::uint64_t parents_ = 0;
  std::size_t held_bytes_ = 0;
  Descriptor file_;
  std::uint64_t file_size_ = 0;
};

}  // namespace frametap::tracy
