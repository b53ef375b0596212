#include "compare/function_changes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include <re2/re2.h>
#include "analysis/frames/frames.h"

namespace frametap::inline compare {
namespace {

constexpr std::size_t function_batches = 10;
/// A function with fewer samples than this on both sides can show no change.
constexpr double fewest_samples = 10;

/// From the first frame's end to the last one's, so that start-up is left out. With no frames, it is the whole run.
std::pair<Nanoseconds, Nanoseconds> measured_time(const Analysis& analysis) {
  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    const FrameStream& stream = analysis.capture.streams[*id];
    const FrameRange range = analysis.selection.frames_of(stream);
    if (const std::size_t first = std::max(range.first, first_timed(stream)); first < range.last)
      return {frame_begin(stream, first), stream.presents[range.last - 1].end};
  }
  return {analysis.capture.progress.begin, analysis.capture.progress.end};
}

struct SideSamples {
  SideSamples(const Side& side, const FunctionKey& key, bool is_by_frame) {
    for (const Digest& run : side.runs) {
      const auto found = run.functions.find(key);
      const FunctionDigest its = found != run.functions.end() ? found->second : FunctionDigest{};
      const double scale = is_by_frame ? 1 / run.timed_frames : 1;
      // Half a sample keeps a run that has none from counting as no time at all.
      const double of_chance = 1 / std::sqrt(its.samples + 0.5);
      runs.push_back({(its.time + run.sample_time / 2) * scale,
                      Sample::StandardError{std::max(of_chance, its.error), function_batches - 1}});
      samples += its.samples;
      all_samples += run.samples;
      time += its.time * scale / static_cast<double>(side.runs.size());
      if (!its.location.empty()) location = its.location;
    }
  }

  /// Of the logarithm of its time. All samples together measure the CPU time closely, so only its share is left to
  /// chance.
  [[nodiscard]] double variance_by_chance() const { return (1 - samples / (all_samples + 1)) / (samples + 1); }

  std::vector<Sample> runs;
  double samples = 0, all_samples = 0, time = 0;
  std::string location;
};

}  // namespace

void add_functions(const Analysis& analysis, bool keeps_stacks, Digest& digest) {
  const auto [begin, end] = measured_time(analysis);
  struct Sums {
    std::array<double, function_batches> batches{};
    double samples = 0;
  };
  std::unordered_map<StackId, Sums> by_stack;
  double all = 0, count = 0;
  for_each_row<StackSample>(analysis.reader, [&, from = begin, to = end](const StackSample& sample) {
    if (sample.kind != StackSample::Kind::cpu || sample.time < from || sample.time >= to ||
        !analysis.selection.keeps(sample))
      return;
    Sums& sums = by_stack[sample.stack];
    const auto weight = static_cast<double>(sample.weight.count());
    sums.batches[static_cast<std::size_t>(
        in_proportion(Nanoseconds(function_batches), sample.time - from, to - from).count())] += weight;
    ++sums.samples, ++count, all += weight;
  });
  if (by_stack.empty()) return;
  digest.samples = count, digest.sample_time = all / count;

  const CallStacks& stacks = analysis.stacks();
  const RE2 pattern(analysis.filter.match);
  std::map<FunctionKey, std::pair<Sums, std::map<StackFrame, double>>> by_function;
  for (const auto& [stack, its] : by_stack) {
    const std::vector<StackFrame> frames = stacks.frames_of(stack);
    if (keeps_stacks)
      digest.stacks[stacks.portable_names(frames)] += std::accumulate(its.batches.begin(), its.batches.end(), 0.0);
    const StackFrame own = frames[stacks.own_frame(frames)];
    const Function& function = stacks[own.function];
    if (!RE2::PartialMatch(function.name, pattern)) continue;
    auto& [sums, lines] = by_function[{stacks.portable_names({&own, 1}).front(),
                                       function.owner == Owner::app && function.is_named ? "" : function.module}];
    std::ranges::transform(sums.batches, its.batches, sums.batches.begin(), std::plus());
    sums.samples += its.samples;
    lines[own] += its.samples;
  }
  for (const auto& [key, its] : by_function) {
    const auto& [sums, lines] = its;
    const double time = std::accumulate(sums.batches.begin(), sums.batches.end(), 0.0);
    const StackFrame hottest = std::ranges::max_element(lines, {}, [](const auto& each) { return each.second; })->first;
    digest.functions[key] = {
        stacks[hottest.function].module, stacks.location_of(hottest), time, sums.samples,
        error_from_batches(sums.batches, time / function_batches).value_or(Sample::StandardError{}).error};
  }
}

void compare_functions(const Comparison& comparison, Contrast& contrast) {
  const Side &ref = comparison.sides[contrast.side], &now = comparison.sides.back();
  std::map<FunctionKey, std::string> modules;
  contrast.functions_by_frame = true;
  for (const Side* side : {&ref, &now}) {
    for (const Digest& run : side->runs) {
      if (run.functions.empty()) return;
      contrast.functions_by_frame = contrast.functions_by_frame && run.timed_frames > 0;
      for (const auto& [key, function] : run.functions) modules[key] = function.module;
    }
  }
  std::vector<double> p_values;
  for (const auto& [key, module] : modules) {
    const SideSamples before(ref, key, contrast.functions_by_frame), after(now, key, contrast.functions_by_frame);
    if (std::max(before.samples, after.samples) < fewest_samples) continue;
    // A wait for a CPU is no CPU time.
    std::optional<Change> change = estimate_change(before.runs, after.runs, {contrast.design.order});
    if (!change) continue;
    // A few runs may have the same count by chance.
    change->error =
        std::max(change->error.value_or(0), std::sqrt(before.variance_by_chance() + after.variance_by_chance()));
    // With next to none on one side the ratio is vague, however sure the difference is. So that is tested too.
    const double fewer = std::min(before.samples, after.samples), more = std::max(before.samples, after.samples);
    const bool is_stark = more >= 30 && fewer <= more / 20 && std::abs(change->estimate) > 2;
    p_values.push_back(is_stark ? 0 : change->p_value());
    contrast.functions.push_back({key.first,
                                  module,
                                  after.location.empty() ? before.location : after.location,
                                  before.time,
                                  after.time,
                                  {change}});
  }
  const double shared = shared_p_value(p_values);
  for (std::size_t at = 0; at < p_values.size(); ++at) {
    FunctionChange& function = contrast.functions[at];
    function.judgement = judge_change(function.judgement.change, comparison.threshold, false, p_values[at] <= shared);
    if (p_values[at] == 0)
      function.judgement.outcome = function.after > function.before ? Outcome::slower : Outcome::faster;
    if (function.before == 0 || function.after == 0) function.judgement.change.reset();
  }
  std::ranges::stable_sort(contrast.functions, std::greater(), [](const FunctionChange& each) {
    return std::pair(each.judgement.is_real(), std::abs(each.after - each.before));
  });
}

}  // namespace frametap::inline compare
