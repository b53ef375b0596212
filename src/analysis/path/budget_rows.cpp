#include "analysis/path/budget_rows.h"

#include <algorithm>
#include <cmath>

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t fewest_samples = 3;

struct FunctionTime {
  StackWeight weight;
  std::map<std::uint32_t, Nanoseconds> lines;
  std::map<FunctionId, Nanoseconds> callees;  ///< In libraries.
};

/// By the app's own function.
struct SampledTimes {
  Nanoseconds all{};
  std::map<FunctionId, FunctionTime> functions;

  void add(StackFrame frame, StackWeight weight) {
    all += weight.time;
    functions[frame.function].weight += weight;
    functions[frame.function].lines[frame.line] += weight.time;
  }
};

class RowMaker {
 public:
  RowMaker(const Capture& capture, const StreamStudy& study, const CallStacks& stacks)
      : capture_(capture), study_(study), stacks_(stacks) {}

  void add(const Budget::Part& part) {
    if (part.thread == no_thread || part.kind == Budget::Kind::cpu_wait)
      return add_row({part.kind, part.thread, no_name}, part.time, nullptr);
    const FrameProfile& profile = *study_.on_path.at(part.thread).on_path;
    const bool is_code = part.kind == Budget::Kind::code;
    const SampledTimes& sampled = times_of(part.thread)[is_code || part.call != no_name ? part.call
                                                        : part.use == TimeUse::polling  ? spinning
                                                                                        : blocked];
    // Stacks of calls are taken only of slow ones, which may be a small part of all.
    const bool is_covered = is_code || profile.each(sampled.all) >= part.time / 3;
    Nanoseconds left = part.time;
    if (const Nanoseconds unseen = is_code ? in_kernel(part.time, profile, sampled.all) : 0ns; unseen > 0ns) {
      add_row({Budget::Kind::kernel, part.thread, no_name}, unseen, nullptr);
      left -= unseen;
    }
    const Nanoseconds shared = left;
    for (const auto& entry : sampled.functions) {
      if (!is_covered || entry.first == CallStacks::cut) continue;
      const Nanoseconds time = in_proportion(shared, entry.second.weight.time, sampled.all);
      add_row(part, time, &entry);
      left -= time;
    }
    if (left > shared / 1000 || left == shared) return add_row(part, left, nullptr);
    last_->row.time += left;
  }

  std::vector<BudgetRow> finish() && {
    const Nanoseconds frame = study_.budget.frame;
    // The offsets in a stripped module say little, unless one stands out.
    std::map<std::string, FunctionId> modules;
    merge([&](Key& key, Sum& sum) {
      const Function* function = sum.row.frame ? &stacks_[sum.row.frame->function] : nullptr;
      if (function == nullptr || function->is_named || sum.row.time >= frame / 5) return;
      sum.row.frame = {get<FunctionId>(key) =
                           modules.try_emplace(function->module, sum.row.frame->function).first->second};
      sum.row.is_module = true;
      sum.row.callee.reset();
    });
    merge([&](Key& key, Sum& sum) {
      const bool is_unsure = sum.row.frame && sum.row.kind == Budget::Kind::code && sum.samples < fewest_samples;
      if (!is_unsure && sum.row.time >= frame / 200) return;
      key = {sum.row.kind, get<ThreadKey>(key), no_name, CallStacks::cut};
      sum = {{sum.row.kind, sum.row.time, sum.row.threads}};
    });
    merge([&](Key& key, Sum& sum) {
      if (sum.row.time < frame / 200) get<ThreadKey>(key) = {};
    });
    std::vector<BudgetRow> rows;
    for (auto& [key, sum] : sums_) {
      if (sum.row.frame)
        sum.row.frame->line = std::ranges::max_element(sum.lines, {}, [](const auto& it) { return it.second; })->first;
      if (sum.row.time > 0ns) rows.push_back(std::move(sum.row));
    }
    std::ranges::stable_sort(rows, std::greater(), &BudgetRow::time);
    return rows;
  }

 private:
  using ThreadKey = std::optional<ThreadId>;
  using Key = std::tuple<Budget::Kind, ThreadKey, NameId, FunctionId>;
  struct Sum {
    BudgetRow row;
    std::uint64_t samples = 0;
    std::map<std::uint32_t, Nanoseconds> lines;
  };
  /// They stand for the time that is blocked, or spins, in no recorded call.
  static constexpr NameId blocked{UINT32_MAX - 1}, spinning{UINT32_MAX - 2};

  /// `change` may give a row another key. Rows that then share one become one.
  template <class Change>
  void merge(Change change) {
    for (auto& [old_key, sum] : std::exchange(sums_, {})) {
      Key key = old_key;
      change(key, sum);
      const auto [entry, is_new] = sums_.try_emplace(key, sum);
      if (is_new) continue;
      entry->second.row.time += sum.row.time;
      entry->second.row.threads.merge(sum.row.threads);
      entry->second.samples += sum.samples;
    }
  }

  /// By the call, or no_name for code.
  std::map<NameId, SampledTimes>& times_of(ThreadId thread) {
    const auto [entry, is_new] = times_.try_emplace(thread);
    if (!is_new) return entry->second;
    std::vector<StackSample> samples, of_blocked;
    for (const StackSample& sample : study_.on_path.at(thread).on_path->samples)
      (sample.kind == StackSample::Kind::blocked ? of_blocked : samples).push_back(sample);
    const auto add = [&](NameId call, StackId stack, StackWeight weight) {
      const std::vector<StackFrame> frames = stacks_.frames_of(stack);
      const auto innermost_own = frames.begin() + static_cast<std::ptrdiff_t>(stacks_.own_frame(frames));
      const StackFrame own = call != no_name ? stacks_.call_site(stack) : *innermost_own;
      // A call needs no caller that is only the C library's or the driver's.
      const bool says_nothing = call != no_name && stacks_[own.function].owner <= Owner::system;
      entry->second[call].add(says_nothing ? StackFrame{CallStacks::cut} : own, weight);
      if (call != no_name) return;
      const auto callee = std::find_if(innermost_own + 1, frames.end(), [&](StackFrame it) {
        return stacks_[it.function].is_named && stacks_[it.function].owner == Owner::library;
      });
      if (callee != frames.end()) entry->second[call].functions[own.function].callees[callee->function] += weight.time;
    };
    for (const StackTime& each : time_by_stack(std::move(samples))) {
      const CallStacks::Activity activity =
          each.inside == no_name ? stacks_.activity_in(each.stack) : CallStacks::Activity::code;
      if (activity != CallStacks::Activity::driver)
        add(activity == CallStacks::Activity::spin ? spinning : each.inside, each.stack, each.weight);
    }
    for (const StackSample& sample : of_blocked) add(blocked, sample.stack, {sample.weight, 1});
    return entry->second;
  }

  /// Where perf may not sample the kernel, that is where the time went which has too few samples for chance.
  [[nodiscard]] Nanoseconds in_kernel(Nanoseconds time, const FrameProfile& profile, Nanoseconds sampled) const {
    if (capture_.run.sampler != Sampler::perf_without_kernel) return 0ns;
    const Nanoseconds missing = time - profile.each(sampled);
    const double expected = to_seconds(time * profile.frames) / to_seconds(capture_.run.sample_period);
    return to_seconds(missing) > to_seconds(time) * std::max(0.1, 3 / std::sqrt(expected)) ? missing : 0ns;
  }

  void add_row(const Budget::Part& part, Nanoseconds time, const std::pair<const FunctionId, FunctionTime>* function) {
    const bool has_thread = part.thread != no_thread;
    const ThreadKey thread = has_thread ? ThreadKey(study_.budget.pools.at(part.thread)) : std::nullopt;
    const Key key{part.kind, thread, part.call, function != nullptr ? function->first : CallStacks::cut};
    Sum& sum = *(last_ = &sums_.try_emplace(key, Sum{{part.kind}}).first->second);
    sum.row.time += time;
    sum.row.call = part.call;
    if (has_thread) sum.row.threads.insert(part.thread);
    // A draw in which the driver waits has a shader too, which is not what it waits for.
    if (has_thread && part.call != no_name &&
        (part.kind == Budget::Kind::driver || !is_driver_call(capture_.names[part.call].category))) {
      const FrameProfile& profile = *study_.on_path.at(part.thread).on_path;
      const auto [object, amount] = profile.object_of(part.call);
      if (amount.time > profile.of(part.call).time / 2) sum.row.object = object;
    }
    if (function == nullptr) return;
    sum.row.frame = {function->first};
    for (const auto& [callee, its_time] : function->second.callees) {
      if (its_time > function->second.weight.time / 2) sum.row.callee = callee;
    }
    sum.samples += function->second.weight.samples;
    for (const auto& [line, its_time] : function->second.lines) sum.lines[line] += its_time;
  }

  const Capture& capture_;
  const StreamStudy& study_;
  const CallStacks& stacks_;
  std::map<ThreadId, std::map<NameId, SampledTimes>> times_;
  std::map<Key, Sum> sums_;
  Sum* last_ = nullptr;
};

}  // namespace

std::vector<BudgetRow> budget_rows(const Capture& capture, const StreamStudy& study, const CallStacks& stacks) {
  RowMaker maker(capture, study, stacks);
  for (const Budget::Part& part : study.budget.parts) maker.add(part);
  return std::move(maker).finish();
}

}  // namespace frametap::inline analysis
