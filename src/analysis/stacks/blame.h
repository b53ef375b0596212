// Finds the function that made a frame slow, from the stacks of its thread in that frame and in normal ones.
#pragma once

#include <optional>

#include "analysis/frames/frame_profile.h"
#include "analysis/stacks/call_stacks.h"
#include "analysis/stacks/stack_tree.h"

namespace frametap::inline analysis {

/// A thread's time in one stack.
struct StackTime {
  StackId stack;
  NameId call;    ///< As CallStacks::frames_of takes it.
  NameId inside;  ///< The slow call that the time is part of.
  StackWeight weight;
  bool is_exact;  ///< It is a slow call's own, and no estimate.
};

/// Of one thread's samples. Each moment counts once, though a slow call may hold other samples.
std::vector<StackTime> time_by_stack(std::vector<StackSample> samples);

struct Blame {
  StackFrame frame;  ///< The function, with its line that grew most.
  Nanoseconds growth{};
  std::vector<StackFrame> stack;  ///< The one through that line that grew most.
  /// The function below it that most of the growth is in, or else those that it is spread over, largest first.
  std::vector<FunctionId> callees;
  std::optional<StackFrame> caller;  ///< The nearest that says more, if the function has no name or is not the app's.
};

class Blamer {
 public:
  Blamer(const CallStacks& stacks, const FrameProfile& normal);

  /// `call` is the call that grew most, or no_name. Nothing if the stacks explain too little of `growth`.
  [[nodiscard]] std::optional<Blame> blame(const std::vector<StackSample>& samples, NameId call, Nanoseconds growth,
                                           Owner highest = Owner::app) const;

 private:
  struct Path {
    std::vector<StackFrame> frames;
    NameId inside;
    double time;  ///< For a normal frame it is negative, so that sums are growths.
    std::uint64_t evidence;
  };

  [[nodiscard]] std::vector<Path> paths_of(const std::vector<StackSample>& samples, double factor) const;
  [[nodiscard]] std::optional<FunctionId> choose(const std::vector<const Path*>& paths, double growth,
                                                 Owner highest) const;
  [[nodiscard]] Blame describe(const std::vector<const Path*>& paths, FunctionId function) const;
  [[nodiscard]] bool only_runs_a_library(const Blame& blame) const;

  const CallStacks& stacks_;
  const FrameProfile& normal_;
  std::vector<Path> normal_paths_;
};

}  // namespace frametap::inline analysis
