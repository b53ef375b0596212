#include "analysis/stacks/blame.h"

#include <algorithm>

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;
using Kind = StackSample::Kind;

/// Fewer samples than this may be chance. The stack of a slow call is enough by itself.
constexpr std::uint64_t least_evidence = 3;
/// A call that takes this long in a normal frame is where frames wait. What it gains or loses then follows from the
/// rest, unless it is the cause.
constexpr Nanoseconds usual_wait = 500us;

template <class Key>
auto heaviest_of(const std::map<Key, double>& sums) {
  return *std::ranges::max_element(sums, {}, [](const auto& each) { return each.second; });
}

/// The frames from the innermost one of this function on. Empty if it is not there.
std::span<const StackFrame> from_innermost(const std::vector<StackFrame>& frames, FunctionId function) {
  const auto found = std::ranges::find(frames.rbegin(), frames.rend(), function, &StackFrame::function);
  return found != frames.rend() ? std::span(found.base() - 1, frames.end()) : std::span<const StackFrame>();
}

}  // namespace

std::vector<StackTime> time_by_stack(std::vector<StackSample> samples) {
  std::ranges::sort(samples, {}, [](const StackSample& each) { return std::pair(each.time, each.kind != Kind::call); });
  std::map<std::tuple<StackId, NameId, NameId, bool>, StackWeight> sums;
  const StackSample* slow_call = nullptr;
  StackWeight* of_slow_call = nullptr;
  for (const StackSample& sample : samples) {
    const bool is_exact = sample.kind == Kind::call && sample.weight == sample.duration;
    const bool is_inside = !is_exact && slow_call != nullptr && sample.time < slow_call->time + slow_call->duration;
    if (is_inside && sample.kind == Kind::blocked) continue;
    StackWeight& sum = sums[{sample.stack, sample.call, is_inside ? slow_call->call : sample.call, is_exact}];
    const Nanoseconds time = is_inside ? std::min(sample.weight, slow_call->duration) : sample.weight;
    sum += {time, 1};
    if (is_inside) of_slow_call->time -= std::min(time, of_slow_call->time);
    if (is_exact) slow_call = &sample, of_slow_call = &sum;
  }
  std::vector<StackTime> all;
  for (const auto& [key, weight] : sums) all.push_back({get<0>(key), get<1>(key), get<2>(key), weight, get<3>(key)});
  return all;
}

Blamer::Blamer(const CallStacks& stacks, const FrameProfile& normal)
    : stacks_(stacks),
      normal_(normal),
      normal_paths_(paths_of(normal.samples, -1.0 / static_cast<double>(std::max<std::int64_t>(normal.frames, 1)))) {}

std::vector<Blamer::Path> Blamer::paths_of(const std::vector<StackSample>& samples, double factor) const {
  std::map<std::pair<std::vector<StackFrame>, NameId>, std::pair<double, std::uint64_t>> sums;
  for (const StackTime& each : time_by_stack(samples)) {
    auto& [time, evidence] = sums[{stacks_.frames_of(each.stack, each.call), each.inside}];
    time += factor * static_cast<double>(each.weight.time.count());
    evidence += factor < 0 ? 0 : each.is_exact ? least_evidence : each.weight.samples;
  }
  std::vector<Path> paths;
  for (const auto& [key, sum] : sums) paths.push_back({key.first, key.second, sum.first, sum.second});
  return paths;
}

std::optional<FunctionId> Blamer::choose(const std::vector<const Path*>& paths, double growth, Owner highest) const {
  struct Sum {
    double growth = 0;
    double time = 0, height = 0;  ///< In the slow frame. The height above the innermost frame is weighted by time.
    std::uint64_t evidence = 0;
    const Path* last = nullptr;
  };
  std::unordered_map<FunctionId, Sum> sums;
  // Those of the slow frame come first, and only their functions can have grown.
  for (const Path* path : paths) {
    for (std::size_t height = 0; height < path->frames.size(); ++height) {
      const FunctionId function = path->frames[path->frames.size() - 1 - height].function;
      if (path->time < 0 && !sums.contains(function)) continue;
      Sum& sum = sums[function];
      if (std::exchange(sum.last, path) == path) continue;
      sum.growth += path->time, sum.evidence += path->evidence;
      if (path->time > 0) sum.time += path->time, sum.height += path->time * static_cast<double>(height);
    }
  }
  std::optional<std::tuple<Owner, double, FunctionId>> best;
  for (const auto& [function, sum] : sums) {
    const Owner owner = stacks_[function].owner;
    if (function == CallStacks::cut || owner > highest || sum.growth <= growth / 2 || sum.evidence < least_evidence)
      continue;
    best = std::max(best, std::optional(std::tuple(std::max(owner, Owner::system), -sum.height / sum.time, function)));
  }
  return best ? std::optional(get<FunctionId>(*best)) : std::nullopt;
}

Blame Blamer::describe(const std::vector<const Path*>& paths, FunctionId function) const {
  std::map<std::uint32_t, double> lines;
  std::map<FunctionId, double> callees;
  double growth = 0;
  for (const Path* path : paths) {
    const std::span<const StackFrame> inner = from_innermost(path->frames, function);
    if (inner.empty()) continue;
    growth += path->time;
    lines[inner.front().line] += path->time;
    const std::span<const StackFrame> below = inner.subspan(1);
    const auto named = std::ranges::find_if(below, [this](StackFrame each) { return stacks_[each.function].is_named; });
    if (named != below.end() || (!below.empty() && stacks_[below.back().function].owner != Owner::glue))
      callees[(named != below.end() ? *named : below.back()).function] += path->time;
  }
  // Some samples may have no line.
  if (std::ranges::any_of(lines, [](const auto& each) { return each.first != 0 && each.second > 0; })) lines.erase(0);
  Blame blame{{function, heaviest_of(lines).first}, Nanoseconds(static_cast<std::int64_t>(growth))};
  const Path* heaviest = nullptr;
  for (const Path* path : paths) {
    const std::span<const StackFrame> inner = from_innermost(path->frames, function);
    if (!inner.empty() && inner.front() == blame.frame && (heaviest == nullptr || path->time > heaviest->time))
      heaviest = path;
  }
  if (heaviest != nullptr) blame.stack = heaviest->frames;

  callees.erase(CallStacks::cut);
  std::vector<std::pair<FunctionId, double>> ranked(callees.begin(), callees.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  // Either one callee has most of the growth, or several have a fifth each.
  const bool has_main_callee = !ranked.empty() && ranked.front().second > growth / 2;
  for (const auto& [callee, its_growth] : ranked) {
    if (its_growth > growth / 5 && blame.callees.size() < (has_main_callee ? 1 : 3)) blame.callees.push_back(callee);
  }
  if (!has_main_callee && blame.callees.size() == 1) blame.callees.clear();

  const Function& blamed = stacks_[function];
  const std::size_t outer = blame.stack.size() - from_innermost(blame.stack, function).size();
  for (std::size_t at = outer; at-- > 0 && !blame.caller && !(blamed.is_named && blamed.owner == Owner::app);) {
    const Function& each = stacks_[blame.stack[at].function];
    if (each.is_named && each.owner > Owner::system && (each.name != "main" || blame.stack[at].line != 0) &&
        (!blamed.is_named || each.owner > blamed.owner))
      blame.caller = blame.stack[at];
  }
  return blame;
}

/// Whether it is a main function that spends normal frames on that same line too, as in a toolkit's event loop.
bool Blamer::only_runs_a_library(const Blame& blame) const {
  const auto is_own = [this](StackFrame frame) { return stacks_[frame.function].owner == Owner::app; };
  const auto named = std::ranges::find_if(
      blame.stack, [this](StackFrame each) { return stacks_[each.function].owner == Owner::library; });
  if (named == blame.stack.end() || std::any_of(named, blame.stack.end(), is_own)) return false;
  double all = 0, there = 0;
  for (const Path& path : normal_paths_) {
    if (path.frames.front().function == CallStacks::cut) continue;
    all -= path.time;
    if (std::ranges::find(path.frames, blame.frame) != path.frames.end()) there -= path.time;
  }
  return there > 0.98 * all &&
         std::ranges::count_if(blame.stack, is_own) <= (stacks_[blame.frame.function].is_named ? 1 : 2);
}

std::optional<Blame> Blamer::blame(const std::vector<StackSample>& samples, NameId call, Nanoseconds growth,
                                   Owner highest) const {
  const std::vector<Path> slow = paths_of(samples, 1);
  std::vector<const Path*> paths;
  double sampled = 0;
  for (const std::vector<Path>* some : {&slow, &normal_paths_}) {
    for (const Path& path : *some) {
      const bool is_usual_wait = path.inside != no_name && path.inside != call && normal_.frames > 0 &&
                                 normal_.each(normal_.of(path.inside).time) >= usual_wait;
      if (!is_usual_wait) paths.push_back(&path), sampled += path.time;
    }
  }
  if (sampled <= static_cast<double>(growth.count()) / 3) return std::nullopt;
  const std::optional<FunctionId> function = choose(paths, sampled, highest);
  if (!function) return std::nullopt;
  Blame blame = describe(paths, *function);
  if (!only_runs_a_library(blame)) return blame;
  const std::optional<FunctionId> inner = choose(paths, sampled, Owner::library);
  return inner && stacks_[*inner].owner == Owner::library ? describe(paths, *inner) : blame;
}

}  // namespace frametap::inline analysis
