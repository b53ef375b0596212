// Stacks added up as a tree of functions.
#pragma once

#include <unordered_map>

#include "analysis/selection.h"
#include "analysis/stacks/call_stacks.h"

namespace frametap::inline analysis {

struct StackWeight {
  Nanoseconds time{};
  std::uint64_t samples = 0;

  void operator+=(const StackWeight& other) { time += other.time, samples += other.samples; }
};

/// The selected samples of running threads, in order of their stacks.
std::vector<std::pair<StackId, StackWeight>> cpu_time_by_stack(const CaptureReader& reader, const Selection& selection);

class StackTree {
 public:
  struct Node {
    FunctionId function{};
    std::uint32_t depth = 0;
    StackWeight total, self;
    std::map<std::uint32_t, Nanoseconds> lines;  ///< The total time of each.
    std::vector<std::uint32_t> children;

    [[nodiscard]] StackFrame heaviest_line() const;
  };

  void add(std::span<const StackFrame> frames, StackWeight weight);

  /// The first is the root, which is no function. Parents come before their children.
  std::vector<Node> nodes{1};

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> by_parent_and_function_;
};

}  // namespace frametap::inline analysis
