// A frame's budget by function. The time in code is shared out by the stack samples that lie on the path.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "analysis/frames/frame_study.h"
#include "analysis/stacks/blame.h"

namespace frametap::inline analysis {

/// The threads of a pool share their rows.
struct BudgetRow {
  Budget::Kind kind;
  Nanoseconds time{};
  std::set<ThreadId> threads;
  std::optional<StackFrame> frame;  ///< The function of the app's own that takes the time, or that makes the call.
  bool is_module = false;           ///< The frame stands for all the functions of its module that have no name.
  NameId call = no_name;
  std::optional<FunctionId> callee;  ///< The function of a library that has most of the time of code.
  NameId object = no_name;
};

/// The function or the module. The row must have a frame.
inline const std::string& function_of(const BudgetRow& row, const CallStacks& stacks) {
  return row.is_module ? stacks[row.frame->function].module : stacks[row.frame->function].name;
}

/// The largest first. They add up to the frame.
std::vector<BudgetRow> budget_rows(const Capture& capture, const StreamStudy& study, const CallStacks& stacks);

}  // namespace frametap::inline analysis
