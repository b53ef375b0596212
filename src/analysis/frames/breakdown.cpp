#include "analysis/frames/breakdown.h"

#include "analysis/calls/os_waits.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

/// Calls that are quicker than this on average are work, whatever their names.
constexpr Nanoseconds quick_call = 200us;

/// Works on sums over all of the profile's frames.
class TimeSorter {
 public:
  TimeSorter(const Capture& capture, const FrameProfile& profile) : capture_(capture), profile_(profile) {}

  Breakdown run(Nanoseconds most_blocked) && {
    look_inside_calls();
    for (const auto& [id, amount] : profile_.parts) {
      const Name& name = capture_.names[id];
      left_ = amount.time;
      if (const auto camera = profile_.for_producer.find(id); camera != profile_.for_producer.end()) {
        add(TimeUse::camera, id, camera->second.time);
        left_ = std::max(0ns, left_ - camera->second.time);
        asleep_between_polls_ += std::clamp(camera->second.time - amount.time, 0ns, camera->second.blocked);
      }
      if (is_driver_call(name.category)) {
        sort_driver_call(id, name);
      } else if (is_call(name.category) && layer_of(name.category) == Layer::library) {
        sort_library_call(id, name);
      } else if (is_os_call(name.category)) {
        sort_os_call(id, name, amount.count);
      } else if (name.category == category::profiler) {
        take(TimeUse::unknown, id, left_);
      }
    }
    move(TimeUse::sleep, std::nullopt, asleep_between_polls_);
    result_.has_states = profile_.with_states > profile_.time / 2;
    add_unconfirmed_waits();
    if (result_.has_states) add_blocked(most_blocked);
    add(TimeUse::code, no_name, profile_.time - result_.of(TimeUse::code, TimeUse::unknown));
    if (result_.has_states) find_cpu_wait();
    if (profile_.in_spin_loops > 0ns)
      move(TimeUse::code, TimeUse::polling,
           in_proportion(result_.of(TimeUse::code), profile_.in_spin_loops, profile_.in_code));
    for (Breakdown::Part& part : result_.parts) part.time = profile_.each(part.time);
    result_.frame = profile_.each(profile_.time);
    return std::move(result_);
  }

 private:
  /// What a driver asked of the OS inside one of its calls.
  struct Inside {
    Nanoseconds waiting{}, on_socket{}, working{};
  };

  void add(TimeUse use, NameId call, Nanoseconds time) {
    if (time > 0ns) result_.parts.push_back({use, call, time});
  }

  /// From what is left of the call's time.
  Nanoseconds take(TimeUse use, NameId call, Nanoseconds time) {
    time = std::clamp(time, 0ns, left_);
    left_ -= time;
    add(use, call, time);
    return time;
  }

  /// Each part gives in proportion. Returns how much was moved.
  Nanoseconds move(TimeUse from, std::optional<TimeUse> to, Nanoseconds time) {
    const Nanoseconds all = result_.of(from);
    time = std::clamp(time, 0ns, all);
    for (std::size_t at = 0, count = result_.parts.size(); at < count && time > 0ns; ++at) {
      if (result_.parts[at].use != from) continue;
      const Nanoseconds given = in_proportion(time, result_.parts[at].time, all);
      result_.parts[at].time -= given;
      if (to) add(*to, *to == TimeUse::cpu_wait ? no_name : result_.parts[at].call, given);
    }
    return time;
  }

  [[nodiscard]] FrameProfile::InCall states_in(NameId call) const {
    const auto found = profile_.states_in.find(call);
    return found != profile_.states_in.end() ? found->second : FrameProfile::InCall{};
  }

  /// Drivers hold an app back in any call, such as the first draw of a frame. Their ioctls are mostly work.
  void look_inside_calls() {
    for (const auto& [calls, amount] : profile_.inner) {
      const Name& os_call = capture_.names[calls.second];
      const OsWait wait = wait_in(os_call);
      const bool is_long_ioctl =
          os_call.text == "ioctl" && amount.time > quick_call * static_cast<std::int64_t>(amount.count);
      Inside& inside = inside_[calls.first];
      (wait == OsWait::none || (wait == OsWait::io && !is_long_ioctl) ? inside.working : inside.waiting) += amount.time;
      if (wait == OsWait::events) inside.on_socket += amount.time;
    }
    for (const auto& [id, amount] : profile_.parts) {
      if (capture_.names[id].category == category::wake_up) woken_[capture_.names[id].text] = amount.time;
    }
  }

  void sort_driver_call(NameId id, const Name& name) {
    const FrameProfile::InCall states = states_in(id);
    const Inside inside = inside_[id];
    const Nanoseconds waited = states.blocked + states.spinning;
    // The states of a blocking call are exact where it has them. Other calls have states only if they were long.
    const Nanoseconds idle =
        name.traits.blocking && states.time > left_ / 2 ? waited : std::max(waited, inside.waiting);
    Nanoseconds taken = take(TimeUse::window_socket, id, std::min(idle, inside.on_socket));
    taken += take(TimeUse::graphics_idle, id, idle - taken);
    explained_blocked_ += std::max(0ns, taken - states.time);
    running_in_waits_ += states.spinning;
    if (!name.traits.blocking) return void(take(TimeUse::driver, id, left_));
    stateless_blocking_calls_ += std::max(0ns, left_ + taken - std::max(states.time, taken));
    runnable_in_waits_ += take(TimeUse::graphics_runnable, id, states.runnable);
    take(TimeUse::kernel, id, inside.working);
    running_in_waits_ += take(TimeUse::graphics_busy, id, left_);
  }

  /// MPI and OpenMP spin while they wait, so all of such a call is a wait, whatever the thread's state.
  void sort_library_call(NameId id, const Name& name) {
    const FrameProfile::InCall states = states_in(id);
    runnable_in_waits_ += states.runnable;
    running_in_waits_ += std::max(0ns, states.time - states.blocked - states.runnable);
    explained_blocked_ += std::max(0ns, left_ - states.time);
    if (const auto found = profile_.waits.find(id); found != profile_.waits.end())
      take(TimeUse::cpu_wait, id, found->second.waking);
    take(name.category.api == Api::mpi ? TimeUse::io : TimeUse::unknown, id, left_);
  }

  void sort_os_call(NameId id, const Name& name, std::uint64_t count) {
    const OsWait wait = wait_in(name);
    // An OS call has states of its own where it waited for a page flip, as a swap does elsewhere.
    take(TimeUse::flip, id, states_in(id).time);
    const Nanoseconds before = left_;
    if (const auto found = profile_.waits.find(id); found != profile_.waits.end()) {
      runnable_in_waits_ += take(TimeUse::cpu_wait, id, found->second.waking);
      take(TimeUse::sleep, id, found->second.on_timer);
      take(wait == OsWait::events ? TimeUse::events : TimeUse::io, id, found->second.on_outside);
      take(TimeUse::unknown, id, found->second.otherwise);
    }
    take(wait == OsWait::timer ? TimeUse::unknown : TimeUse::sleep, id, woken_[name.text]);
    if (name.text == "sched_yield") return void(yielding_ += take(TimeUse::polling, id, left_));
    if (wait == OsWait::timer) take(TimeUse::sleep, id, left_);
    // Even from the page cache, a file is input.
    Nanoseconds on_files = left_ - before;
    for (const auto& [key, amount] : profile_.objects) on_files += key.first == id ? amount.time : 0ns;
    if (wait == OsWait::io && on_files > left_ / 2) take(TimeUse::io, id, left_);
    explained_blocked_ += before - left_;
    if (wait == OsWait::none || (wait != OsWait::io && left_ < quick_call * static_cast<std::int64_t>(count)))
      take(TimeUse::kernel, id, left_);
    by_name_alone_.push_back({wait == OsWait::io       ? TimeUse::io
                              : wait == OsWait::events ? TimeUse::sleep
                                                       : TimeUse::unknown,
                              id, left_});
  }

  /// A call that is named like a wait was one only as far as the thread was blocked. The rest is the kernel's work.
  void add_unconfirmed_waits() {
    Nanoseconds all{};
    for (const Breakdown::Part& part : by_name_alone_) all += part.time;
    const Nanoseconds blocked =
        result_.has_states ? std::clamp(profile_.blocked_elsewhere - explained_blocked_, 0ns, all) : all;
    explained_blocked_ += blocked;
    for (const auto& [use, call, time] : by_name_alone_) {
      add(use, call, in_proportion(time, blocked, all));
      add(TimeUse::kernel, call, time - in_proportion(time, blocked, all));
    }
  }

  void add_blocked(Nanoseconds most) {
    Nanoseconds blocked = std::max(0ns, profile_.blocked_elsewhere - explained_blocked_);
    // A driver may block in a call that was told not to wait.
    blocked -= move(TimeUse::graphics_busy, TimeUse::graphics_idle, std::min(blocked, stateless_blocking_calls_));
    if (profile_.each(blocked) > most) blocked = most * profile_.frames;
    add(TimeUse::unknown, no_name, std::min(blocked, profile_.time - result_.of(TimeUse::code, TimeUse::unknown)));
  }

  /// The thread's work took longer than it ran, by the time for which it was preempted.
  void find_cpu_wait() {
    const Nanoseconds work = result_.of(TimeUse::code, TimeUse::kernel);
    // A yield either runs or gives its CPU away.
    const Nanoseconds given_away = std::clamp(profile_.runnable - runnable_in_waits_, 0ns, yielding_);
    runnable_in_waits_ += given_away, running_in_waits_ += yielding_ - given_away;
    const Nanoseconds preempted =
        std::min(work - (profile_.running - running_in_waits_), profile_.runnable - runnable_in_waits_);
    if (preempted <= 0ns) return;
    for (const TimeUse use : {TimeUse::code, TimeUse::driver, TimeUse::kernel})
      move(use, TimeUse::cpu_wait, in_proportion(std::min(preempted, work), result_.of(use), work));
  }

  const Capture& capture_;
  const FrameProfile& profile_;
  Breakdown result_;
  std::vector<Breakdown::Part> by_name_alone_;
  std::map<NameId, Inside> inside_;
  std::map<std::string_view, Nanoseconds> woken_;
  Nanoseconds left_{};
  Nanoseconds explained_blocked_{};  ///< Of the blocked time outside calls that have states of their own.
  Nanoseconds stateless_blocking_calls_{};
  Nanoseconds asleep_between_polls_{}, yielding_{};
  Nanoseconds running_in_waits_{}, runnable_in_waits_{};
};

}  // namespace

Nanoseconds Breakdown::of(TimeUse first, TimeUse last) const {
  Nanoseconds sum{};
  for (const Part& part : parts) sum += part.use >= first && part.use <= last ? part.time : 0ns;
  return sum;
}

std::pair<NameId, Nanoseconds> Breakdown::main_call(TimeUse first, TimeUse last) const {
  std::map<NameId, Nanoseconds> sums;
  std::pair<NameId, Nanoseconds> most{no_name, {}};
  for (const Part& part : parts) {
    if (part.use >= first && part.use <= last && (sums[part.call] += part.time) > most.second)
      most = {part.call, sums[part.call]};
  }
  return most;
}

Breakdown break_down(const Capture& capture, const FrameProfile& profile, Nanoseconds most_blocked) {
  return TimeSorter(capture, profile).run(most_blocked);
}

}  // namespace frametap::inline analysis
