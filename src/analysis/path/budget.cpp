#include "analysis/path/budget.h"

#include <algorithm>

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;
using PartKind = Budget::Kind;

Nanoseconds percent_of(int share, Nanoseconds whole) { return whole * share / 100; }

/// As it is if neither the GPU nor the display accounts for it.
PartKind plain_kind_of(TimeUse use, bool has_gpu_time) {
  switch (use) {
    case TimeUse::code:
      return PartKind::code;
    case TimeUse::driver:
      return PartKind::driver;
    case TimeUse::kernel:
      return PartKind::kernel;
    case TimeUse::cpu_wait:
    case TimeUse::graphics_runnable:
      return PartKind::cpu_wait;
    case TimeUse::graphics_busy:
      // With no GPU time, a driver that spins cannot be told from one that works.
      return has_gpu_time ? PartKind::driver : PartKind::unknown;
    case TimeUse::sleep:
      return PartKind::sleep;
    case TimeUse::events:
    case TimeUse::io:
    case TimeUse::camera:
      return PartKind::io;
    default:
      return PartKind::unknown;
  }
}

bool is_graphics_wait(TimeUse use) { return use >= TimeUse::graphics_idle && use <= TimeUse::graphics_busy; }
bool is_idle_in_graphics(TimeUse use) { return use >= TimeUse::graphics_idle && use <= TimeUse::flip; }

class BudgetMaker {
 public:
  BudgetMaker(const Capture& capture, const Breakdown& typical) : capture_(capture), typical_(typical) {
    budget_.frame = typical.frame;
  }

  void add_thread(ThreadId thread, const ThreadOnPath& its) {
    const Breakdown whole = its.whole != nullptr ? break_down(capture_, *its.whole) : typical_;
    // States may be known only for longer stretches than the path has, which would spread the thread's idle time over
    // it.
    Nanoseconds blocked{};
    for (const Breakdown::Part& part : whole.parts)
      blocked += part.use == TimeUse::unknown && part.call == no_name ? part.time : 0ns;
    for (auto [use, call, time] : break_down(capture_, *its.on_path, blocked).parts) {
      if (use == TimeUse::sleep && call == its.polls_in) use = TimeUse::polling;
      budget_.parts.push_back({plain_kind_of(use, typical_.gpu.has_value()), thread, call, time, use});
    }
  }

  Budget finish(std::map<ThreadId, ThreadId> pools, const Pacing& pacing, Nanoseconds hidden_by_gpu) && {
    budget_.pools = std::move(pools);
    const Nanoseconds frame = budget_.frame;
    // What is not known of a thread, such as one that has ended, was left out of its profile.
    const Nanoseconds unseen = frame - budget_.of(PartKind::code, PartKind::unknown);
    if (unseen > frame / 1000 && !budget_.parts.empty())
      budget_.parts.push_back({PartKind::unknown, no_thread, no_name, unseen, TimeUse::unknown});
    budget_.is_paced_by_display = display_sets_pace(pacing);
    add_gpu(hidden_by_gpu);
    add_display(pacing);
    std::erase_if(budget_.parts, [](const Budget::Part& part) { return part.time <= 0ns; });
    const Nanoseconds all = budget_.of(PartKind::code, PartKind::unknown);
    for (Budget::Part& part : budget_.parts) part.time = in_proportion(frame, part.time, all);
    std::ranges::stable_sort(budget_.parts, std::greater(), &Budget::Part::time);
    if (!budget_.parts.empty()) budget_.parts.front().time += frame - budget_.of(PartKind::code, PartKind::unknown);
    return std::move(budget_);
  }

 private:
  template <class Accept>
  [[nodiscard]] Nanoseconds sum(Accept accept) const {
    Nanoseconds time{};
    for (const Budget::Part& part : budget_.parts) time += accept(part) ? part.time : 0ns;
    return time;
  }

  /// Each accepted part gives to the GPU in proportion. Returns how much they gave.
  template <class Accept>
  Nanoseconds give_to_gpu(Nanoseconds time, const std::optional<Budget::Part>& as, Accept accept) {
    const Nanoseconds all = sum(accept);
    time = std::clamp(time, 0ns, all);
    for (std::size_t at = 0, count = budget_.parts.size(); at < count && time > 0ns; ++at) {
      if (!accept(budget_.parts[at])) continue;
      Budget::Part given = as.value_or(budget_.parts[at]);
      given.kind = PartKind::gpu;
      given.time = in_proportion(time, budget_.parts[at].time, all);
      budget_.parts[at].time -= given.time;
      budget_.parts.push_back(given);
    }
    return time;
  }

  /// An app may wait for its display anywhere: in a swap, in poll for a frame callback, in read for a page flip. A
  /// frame limiter at the display's own rate leaves none of that.
  [[nodiscard]] bool display_sets_pace(const Pacing& pacing) const {
    const Nanoseconds waits = sum([](const Budget::Part& part) {
      return is_graphics_wait(part.use) || part.use == TimeUse::events || part.use == TimeUse::io ||
             part.use >= TimeUse::polling;
    });
    if (pacing.kind != Pacing::Kind::in_step || waits < percent_of(5, budget_.frame)) return false;
    return waits > budget_.of(PartKind::sleep) || waits - typical_.certain_gpu() >= percent_of(15, budget_.frame);
  }

  void add_gpu(Nanoseconds hidden) {
    const Nanoseconds gpu = typical_.certain_gpu();
    const Nanoseconds waits = sum([](const Budget::Part& part) { return is_graphics_wait(part.use); });
    // A driver may spin while it waits, so time in a wait is the GPU's first, whatever the thread's state.
    Nanoseconds left = gpu;
    for (auto use = TimeUse::graphics_idle; is_graphics_wait(use); use = TimeUse(static_cast<int>(use) + 1))
      left -=
          give_to_gpu(left, {}, [use](const Budget::Part& it) { return it.use == use && it.kind != PartKind::gpu; });
    // Timestamps cannot always tell a GPU that waits for a buffer to come off the screen from one that works.
    if (budget_.is_paced_by_display) return;
    budget_.is_gpu_saturated = gpu >= percent_of(waits >= percent_of(10, budget_.frame) ? 85 : 97, budget_.frame);
    const Budget::Part* waiter = budget_.largest(PartKind::gpu, PartKind::gpu);
    const Budget::Part as =
        waiter != nullptr ? *waiter : Budget::Part{{}, no_thread, no_name, {}, TimeUse::graphics_idle};
    give_to_gpu(budget_.is_gpu_saturated ? left : std::min(left, hidden), as,
                [](const Budget::Part& part) { return part.kind != PartKind::gpu && part.use != TimeUse::camera; });
  }

  void add_display(const Pacing& pacing) {
    const auto is_idle = [](const Budget::Part& part) {
      return part.kind == PartKind::unknown && is_idle_in_graphics(part.use);
    };
    const Nanoseconds idle = sum(is_idle);
    const Nanoseconds most =
        std::max({budget_.cpu(), budget_.of(PartKind::gpu), budget_.of(PartKind::io), budget_.of(PartKind::sleep)});
    // A frame that is late for one refresh waits for the next.
    const bool is_rounding = (pacing.kind == Pacing::Kind::slower || pacing.kind == Pacing::Kind::in_step) &&
                             idle <= pacing.period.value_or(0ns) && most >= idle / 3;
    const bool may_be_gpu = !typical_.gpu || typical_.gpu->busy - typical_.gpu->certain > idle / 2;
    for (Budget::Part& part : budget_.parts) {
      const bool is_other_wait = part.use == TimeUse::events || part.kind == PartKind::unknown;
      if (budget_.is_paced_by_display ? is_other_wait : is_rounding && is_idle(part)) {
        part.kind = PartKind::display;
      } else if (is_idle(part) && part.use == TimeUse::window_socket && !may_be_gpu &&
                 pacing.kind == Pacing::Kind::unpaced) {
        part.kind = PartKind::io;
      }
    }
  }

  const Capture& capture_;
  const Breakdown& typical_;
  Budget budget_;
};

}  // namespace

const char* name_of(Budget::Kind kind) {
  constexpr const char* names[] = {"code", "driver", "kernel", "cpu wait", "gpu", "display", "io", "sleep", "unknown"};
  return names[static_cast<std::size_t>(kind)];
}

Nanoseconds Budget::of(Kind first, Kind last) const {
  Nanoseconds sum{};
  for (const Part& part : parts) sum += part.kind >= first && part.kind <= last ? part.time : 0ns;
  return sum;
}

Nanoseconds Budget::of(TimeUse use) const {
  Nanoseconds sum{};
  for (const Part& part : parts) sum += part.use == use && part.kind != Kind::gpu ? part.time : 0ns;
  return sum;
}

const Budget::Part* Budget::largest(Kind first, Kind last) const {
  std::map<ThreadId, Nanoseconds> sums;
  const auto pool_of = [this](const Part& part) {
    return part.thread != no_thread ? pools.at(part.thread) : no_thread;
  };
  for (const Part& part : parts) sums[pool_of(part)] += part.kind >= first && part.kind <= last ? part.time : 0ns;
  const Part* best = nullptr;
  for (const Part& part : parts) {
    if (part.kind >= first && part.kind <= last &&
        (best == nullptr || std::pair(sums[pool_of(part)], part.time) > std::pair(sums[pool_of(*best)], best->time)))
      best = &part;
  }
  return best;
}

Budget make_budget(const Capture& capture, const std::map<ThreadId, ThreadOnPath>& threads, ThreadId presenter,
                   const Breakdown& typical, const Pacing& pacing, Nanoseconds hidden_by_gpu) {
  BudgetMaker maker(capture, typical);
  for (const auto& [thread, its] : threads) maker.add_thread(thread, its);
  std::map<std::pair<ProcessId, std::string_view>, std::vector<ThreadId>> namesakes;
  for (const auto& [thread, its] : threads) {
    if (thread != presenter)
      namesakes[{capture.threads[thread].process, without_number(capture.threads[thread].name)}].push_back(thread);
  }
  std::map<ThreadId, ThreadId> pools = {{presenter, presenter}};
  for (const auto& [name, all] : namesakes) {
    // Two threads with different numbers may as well be two stages.
    const bool is_pool = all.size() > 2 || capture.threads[all.front()].name == capture.threads[all.back()].name;
    for (const ThreadId thread : all) pools[thread] = is_pool ? all.front() : thread;
  }
  return std::move(maker).finish(std::move(pools), pacing, hidden_by_gpu);
}

}  // namespace frametap::inline analysis
