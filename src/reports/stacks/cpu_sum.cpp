// cpu_sum and cpu_tree: where the running threads' time went, by function and by path of calls.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "analysis/stacks/stack_tree.h"
#include "base/text.h"
#include "reports/report.h"
#include "reports/stacks/sampling_notes.h"

namespace frametap::inline reports {
namespace {

using Node = StackTree::Node;

/// Which stripped modules hold much of the time, and what would name their functions.
std::vector<std::string> symbol_advice(const CallStacks& stacks, const std::vector<Node>& nodes, Nanoseconds all) {
  std::map<std::pair<std::string, std::string>, Nanoseconds> unnamed;
  for (const Node& node : nodes) {
    const Function& function = stacks[node.function];
    if (!function.is_named && !function.module.starts_with('[') && !function.module.empty() &&
        !function.module.starts_with("libframetap"))
      unnamed[{function.module, function.debug_package}] += node.self.time;
  }
  std::vector<std::string> modules;
  for (const auto& [module, time] : unnamed) {
    if (time > all / 20)
      modules.push_back(module.second.empty() ? module.first
                                              : fmt::format("{} (the package {})", module.first, module.second));
  }
  if (modules.empty()) return {};
  return {
      fmt::format("To name the functions that have only an offset, get the symbols of {}, and add --symbols FOLDER.",
                  first_few(modules))};
}

Table function_table(const Analysis& analysis, std::vector<Node> nodes, Nanoseconds all, bool is_tree) {
  const CallStacks& stacks = analysis.stacks();
  Table table{{{"Self", Quantity::share},
               {"Self Time", Quantity::time},
               {"Total", Quantity::share},
               {"Total Time", Quantity::time},
               {"Samples", Quantity::count},
               {"Function", Quantity::text},
               {"Module", Quantity::text},
               {"Location", Quantity::text}}};
  if (is_tree) table.columns.push_back({"Depth", Quantity::id});
  table.caveats = sampling_caveats(analysis, all);
  if (!analysis.capture.is_imported()) table.notes = symbol_advice(stacks, nodes, all);
  table.notes.emplace_back("Location is n/a for code that was built without -g.");
  if (const RE2 pattern(analysis.filter.match); !analysis.filter.match.empty())
    std::erase_if(nodes, [&](const Node& node) { return !RE2::PartialMatch(stacks[node.function].name, pattern); });
  table.next_row = [&stacks, nodes = std::move(nodes), all, is_tree, next = std::size_t{0}](Row& row) mutable {
    if (next == nodes.size()) return false;
    const Node& node = nodes[next++];
    const Function& function = stacks[node.function];
    row = {share_of(node.self.time, all),  to_cell(node.self.time),
           share_of(node.total.time, all), to_cell(node.total.time),
           to_cell(node.total.samples),    function.name,
           if_known(function.module),      if_known(stacks.location_of(node.heaviest_line()))};
    if (is_tree) row.emplace_back(std::int64_t{node.depth} - 1);
    return true;
  };
  return table;
}

Table make_cpu_sum(const Analysis& analysis) {
  const CallStacks& stacks = analysis.stacks();
  ById<FunctionId, Node> sums(stacks.function_count());
  ById<FunctionId, StackId> last_stack(stacks.function_count(), no_stack);
  Nanoseconds all{};
  for (const auto& [stack, weight] : cpu_time_by_stack(analysis.reader, analysis.selection)) {
    const std::vector<StackFrame> frames = stacks.frames_of(stack);
    all += weight.time;
    sums[frames.back().function].self += weight;
    // A function that calls itself counts once, at its innermost line.
    for (std::size_t at = frames.size(); at-- > 0;) {
      const StackFrame& frame = frames[at];
      Node& sum = sums[frame.function];
      if (std::exchange(last_stack[frame.function], stack) == stack && sum.total.samples > 0) continue;
      sum.function = frame.function;
      sum.total += weight;
      if (frame.line != 0) sum.lines[frame.line] += weight.time;
    }
  }
  std::vector<Node> nodes;
  std::copy_if(std::make_move_iterator(sums.begin()), std::make_move_iterator(sums.end()), std::back_inserter(nodes),
               [](const Node& node) { return node.total.samples > 0; });
  std::ranges::stable_sort(nodes, std::greater(),
                           [](const Node& node) { return std::pair(node.self.time, node.total.time); });
  return function_table(analysis, std::move(nodes), all, false);
}

Table make_cpu_tree(const Analysis& analysis) {
  StackTree tree;
  for (const auto& [stack, weight] : cpu_time_by_stack(analysis.reader, analysis.selection))
    tree.add(analysis.stacks().frames_of(stack), weight);
  std::vector<Node> in_order;
  for (std::vector<std::uint32_t> left = {0}; !left.empty();) {
    Node& node = tree.nodes[left.back()];
    left.pop_back();
    std::ranges::stable_sort(node.children, {}, [&](std::uint32_t child) { return tree.nodes[child].total.time; });
    left.insert(left.end(), node.children.begin(), node.children.end());
    if (node.depth > 0) in_order.push_back(std::move(node));
  }
  return function_table(analysis, std::move(in_order), tree.nodes.front().total.time, true);
}

}  // namespace

extern const Report cpu_sum{
    "cpu_sum",
    "CPU Time by Function",
    Report::Kind::summary,
    needs::nothing,
    make_cpu_sum,
    why_no_cpu_samples,
    "A row for each function in the stack samples of running threads, those with the most time of their own first.\n"
    "Self is the time in the function itself. Total and Samples include the functions that it calls.\n"
    "Location is its line that has the most time. [cut] stands where some callers are missing.",
    "",
    20};

extern const Report cpu_tree{
    "cpu_tree",
    "CPU Time by Call Path",
    Report::Kind::on_request,
    needs::nothing,
    make_cpu_tree,
    why_no_cpu_samples,
    "A row for each node of the call tree, with the columns of cpu_sum. Depth is 0 for a thread's first function.\n"
    "Each function is followed by those that it calls, the heaviest first."};

}  // namespace frametap::inline reports
