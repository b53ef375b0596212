#include "analysis/frames/causes.h"

#include <algorithm>
#include <utility>

#include "analysis/calls/os_waits.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

struct Growth {
  NameId name = no_name;
  Nanoseconds amount = Nanoseconds::min();
};

bool may_wait_for_display(const Name& call) {
  return call.traits.present || call.traits.display_wait || wait_in(call) == OsWait::events;
}

class Comparison {
 public:
  Comparison(const Capture& capture, const FrameProfile& slow, const FrameProfile& normal)
      : capture_(capture), slow_(slow), normal_(normal) {}

  [[nodiscard]] Nanoseconds growth(Nanoseconds FrameProfile::*member) const {
    return slow_.*member - normal_.each(normal_.*member);
  }
  [[nodiscard]] Nanoseconds growth(NameId name) const {
    return slow_.of(name).time - normal_.each(normal_.of(name).time);
  }

  /// Among the app's own code and the calls that `accept` takes.
  template <class Accept>
  [[nodiscard]] Growth most_grown(Accept accept) const {
    Growth most{no_name, slow_.app_code() - normal_.each(normal_.app_code())};
    for (const auto& [id, amount] : slow_.parts) {
      const Name& name = capture_.names[id];
      if (is_call(name.category) && accept(name) && growth(id) > most.amount) most = {id, growth(id)};
    }
    return most;
  }

  /// The shortest of the ranges that have most of a growth. Of nested ones, that is the innermost.
  template <class Accept>
  [[nodiscard]] NameId innermost(Nanoseconds amount, Accept accept) const {
    NameId found = no_name;
    for (const auto& [id, part] : slow_.parts) {
      if (!accept(capture_.names[id].category) || growth(id) < amount * 3 / 5) continue;
      // A range's name is given when it ends, so of two that are as long, the inner one has the lower id.
      if (found == no_name || part.time < slow_.of(found).time) found = id;
    }
    return found;
  }

  [[nodiscard]] NameId os_call_inside(const Growth& call) const {
    for (const auto& [calls, amount] : slow_.inner) {
      const auto usual = normal_.inner.find(calls);
      const Nanoseconds before = usual != normal_.inner.end() ? normal_.each(usual->second.time) : 0ns;
      if (calls.first == call.name && amount.time - before > call.amount / 2) return calls.second;
    }
    return no_name;
  }

  [[nodiscard]] NameId longest_new_call() const {
    NameId found = no_name;
    for (const auto& [id, part] : slow_.parts) {
      const bool is_new = is_graphics_call(capture_.names[id].category) && normal_.of(id).count == 0;
      if (is_new && (found == no_name || part.time > slow_.of(found).time)) found = id;
    }
    return found;
  }

 private:
  const Capture& capture_;
  const FrameProfile& slow_;
  const FrameProfile& normal_;
};

Cause::Issuers issuers_of(const FrameProfile& slow) {
  if (slow.gpu_by_frame.empty()) return {};
  const auto [heaviest, most] =
      *std::ranges::max_element(slow.gpu_by_frame, {}, [](auto& each) { return each.second; });
  return {slow.gpu_by_frame.begin()->first, slow.gpu_by_frame.rbegin()->first, heaviest, most,
          slow.gpu_by_frame.size() > 2 && most < slow.gpu_busy / 2};
}

}  // namespace

Cause find_cause(const Capture& capture, const FrameProfile& slow, const FrameProfile& normal, bool is_paced,
                 bool trusts_gpu_ranges) {
  const Comparison comparison(capture, slow, normal);
  Growth most = comparison.most_grown([](const Name&) { return true; });
  if (slow.stopped > 0ns && slow.stopped >= comparison.growth(&FrameProfile::time) / 2)
    return {Cause::Kind::stopped, no_name, slow.stopped, most.name};
  const Nanoseconds gpu_growth = comparison.growth(&FrameProfile::gpu_certain);
  const auto is_usual = [&](NameId call) {
    return normal.of(call).count * 2 >= static_cast<std::uint64_t>(normal.frames);
  };

  // A frame that just misses a refresh waits almost a whole one for the next. The cause is what used up its slack.
  Nanoseconds to_explain = most.amount;
  if (is_paced && most.name != no_name && is_usual(most.name) && !slow.for_producer.contains(most.name) &&
      (may_wait_for_display(capture.names[most.name]) || normal.waited_in(most.name) > normal.of(most.name).time / 2)) {
    const std::string& wait = capture.names[most.name].text;
    const Growth other = comparison.most_grown([&](const Name& name) { return name.text != wait; });
    to_explain = std::min(std::max(normal.each(normal.of(most.name).time) / 2, most.amount / 10), most.amount);
    if (other.amount >= to_explain && other.amount >= gpu_growth) {
      most = other;
      to_explain = other.amount;
    }
  }

  Cause cause{most.name != no_name ? Cause::Kind::call : Cause::Kind::app_code, most.name, most.amount, most.name};
  cause.range = comparison.innermost(most.amount, is_cpu_range);
  if (most.name == no_name) cause.name = cause.range;
  cause.os_call = comparison.os_call_inside(most);
  if (most.name != no_name && is_usual(most.name)) cause.new_call = comparison.longest_new_call();

  const bool is_graphics = most.name != no_name && is_driver_call(capture.names[most.name].category);
  // While any long call runs, a GPU with a queue works on. Only a call that waits can have been waiting for it.
  const bool waits = is_graphics && (capture.names[most.name].traits.blocking || cause.os_call != no_name ||
                                     slow.waited_in(most.name) > most.amount / 2);
  cause.waited_for_producer = slow.for_producer.contains(most.name);
  cause.waited_for_gpu = waits && !cause.waited_for_producer && gpu_growth >= to_explain / 2;
  if (const Nanoseconds runnable = comparison.growth(&FrameProfile::runnable);
      runnable >= std::max(most.amount * 3 / 5, is_paced ? 1ns : comparison.growth(&FrameProfile::time) / 2)) {
    return {Cause::Kind::preempted, no_name, runnable, most.name, cause.range};
  }
  if (!cause.waited_for_gpu) return cause;
  cause.issuers = issuers_of(slow);
  NameId work = trusts_gpu_ranges ? comparison.innermost(gpu_growth, is_gpu_range) : no_name;
  if (work == no_name)
    work = comparison.innermost(gpu_growth,
                                [&](Category it) { return is_gpu_call(it) && (trusts_gpu_ranges || is_compute(it)); });
  if (cause.issuers.is_queue) cause.issuers.work = std::exchange(work, no_name);
  // A read-back that normal frames do not make is the cause itself.
  if (work != no_name && is_usual(most.name))
    return {.kind = Cause::Kind::gpu_work,
            .name = work,
            .growth = comparison.growth(work),
            .call = most.name,
            .waited_for_gpu = true,
            .issuers = cause.issuers};
  return cause;
}

}  // namespace frametap::inline analysis
