#include "collect/sources/hang_watch.h"

#include <re2/re2.h>
#include <unistd.h>

#include <fmt/format.h>
#include "base/text.h"
#include "model/diagnostics.h"
#include "system/other_memory.h"
#include "system/process_tree.h"
#include "wire/whereabouts.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds shortest_hang = 1s;
/// For an app that goes on to exit with status 0, which may well wait a second or two for something as it does.
constexpr Nanoseconds shortest_freeze = 2500ms;
constexpr Nanoseconds between_looks = 20ms;
constexpr std::int64_t usual_frames_in_hang = 10;

bool tears_down(wire::FunctionId function, const wire::Whereabouts& place) {
  static const RE2 names(
      "(egl|glX)(Destroy(Surface|Window)|Terminate|ReleaseThread)|vkDestroy(Swapchain|Surface|Device|Instance).*");
  const std::string_view name = wire::name_of(function);
  return name.ends_with("DestroyContext") ? place.has_context == 0 : RE2::FullMatch(wire::name_of(function), names);
}

/// The longest is left out, as it may be for loading.
Nanoseconds usual_frame(const CaptureBuilder::FramesSoFar& frames) {
  const Nanoseconds all = frames.present.end - frames.first_end;
  return frames.count > 2 ? (all - frames.longest_gap) / (frames.count - 2) : all;
}

}  // namespace

void HangWatch::poll(Nanoseconds now) {
  if (now < next_look_ || !target_.window.contains(now)) return;
  next_look_ = now + between_looks;
  for (const auto& [process, frames] : target_.builder.frames_so_far()) {
    latest_frame_ = std::max(latest_frame_, frames.present.end);
    if (const auto seen = latest_.find(process); seen != latest_.end() && seen->second.frames.count != frames.count)
      latest_.erase(seen);
    // An app may take Ctrl-C for something else, and go on.
    if (interrupted_at_ && frames.present.end > *interrupted_at_ + shortest_hang) interrupted_at_.reset();
    if (frames.count < 2 || interrupted_at_ ||
        now - frames.present.end < std::max(shortest_hang, usual_frame(frames) * usual_frames_in_hang))
      continue;
    if (const auto [thread, slot] = calls_.find(frames.present.thread); thread != nullptr)
      look(now, thread->track.thread, thread->timed_calls, slot);
  }
}

void HangWatch::look(Nanoseconds now, const Thread& thread, std::uint64_t calls, const wire::ThreadSlot* slot) {
  const auto [entry, is_first] = latest_.try_emplace(thread.process);
  Sighting& latest = entry->second;
  if (latest.has_torn_down) return;
  Sighting seen{target_.builder.frames_so_far().at(thread.process), now, calls};
  seen.still_since = is_first ? seen.frames.present.end : calls == latest.calls ? latest.still_since : now;
  const auto pid = static_cast<pid_t>(thread.pid);
  seen.was_stopped = target_.stops.is_stopped(pid);
  // The pid is the app's word, and frametap may have the right to read other processes too.
  const bool is_the_apps = std::ranges::count(ancestry(pid), getpid()) > 0;
  wire::LatestGraphicsCall call{};
  wire::Whereabouts place;
  seen.was_read = slot != nullptr && is_the_apps && read_other_memory(thread.pid, slot->latest_graphics_call, call) &&
                  read_other_memory(thread.pid, slot->whereabouts, place);
  if (seen.was_read) {
    if (const wire::FunctionId function{wire::Record{0, call.tag}.name()};
        call.tag != 0 && wire::is_graphics(function)) {
      seen.graphics_call = function;
      seen.is_in_graphics_call = call.frame != 0;
      latest.has_torn_down = tears_down(function, place);
    } else if (wire::is_of_library(function) && call.frame != 0) {
      seen.library_call = calls_.annotations().text_at(wire::place_of_name(function));
    }
    if (place.os_call - 1 < wire::function_count) seen.os_call = wire::FunctionId{place.os_call - 1};
    seen.waits = follow_locks(seen.frames.present.thread, now);
    if (place.depth > 0)
      seen.zone = calls_.annotations().text_at(place.zones[(place.depth - 1) % wire::Whereabouts::kept_zones]);
  }
  if (latest.has_torn_down) return;
  // A process that is just ending has no memory left.
  if (!seen.was_read && latest.was_read) return;
  // What it does after a freeze says nothing of that.
  const bool ends_freeze = calls != latest.calls && latest.time - latest.still_since >= shortest_freeze;
  if (ends_freeze && now - latest.time < shortest_hang) return;
  latest = seen;
}

std::vector<Wait> HangWatch::follow_locks(ThreadId thread, Nanoseconds now) {
  std::vector<Wait> waits;
  while (std::ranges::count(waits, thread, [](const Wait& wait) { return wait.span.thread; }) == 0) {
    const auto [recorded, slot] = calls_.find(thread);
    wire::Whereabouts place;
    if (slot == nullptr || !read_other_memory(recorded->track.thread.pid, slot->whereabouts, place)) break;
    const std::optional<Wait> wait = waits_.unfinished_wait(recorded->track.thread, thread, place, now);
    if (!wait) break;
    if (!waits.emplace_back(*wait).has_waker()) break;
    thread = wait->waker;
  }
  if (!waits.empty() && waits.front().has_waker()) target_.lock_holder = waits.front().waker;
  return waits;
}

bool HangWatch::Sighting::had_begun_frame() const {
  const bool has_drawn = graphics_call && (wire::function(*graphics_call).traits & wire::trait::gpu_work) != 0;
  // Where a marker ends the frames, the last draw may have been part of the last one.
  return is_in_graphics_call || (has_drawn && frames.present.end > frames.present.start);
}

/// Beside a process that goes on drawing, one that drew a few frames may have shown a splash screen.
bool HangWatch::may_be_splash_screen(const Sighting& seen) const {
  constexpr std::int64_t few_frames = 30;
  return seen.frames.present.end < latest_frame_ && seen.frames.count < few_frames && !seen.had_begun_frame();
}

bool HangWatch::has_hung(const Sighting& seen) const {
  const Window& window = target_.window;
  if (may_be_splash_screen(seen)) return false;
  const auto lasted_until = [&](Nanoseconds time) { return time - seen.time < shortest_hang; };
  if (interrupted_at_ && lasted_until(*interrupted_at_)) return true;
  if (window.was_closed_by_output() || window.was_closed_by_range()) return false;
  if (!seen.has_torn_down && lasted_until(window.end())) return true;
  if (target_.run.exit.is_failure() && lasted_until(target_.now())) return true;
  // It ended by itself. It had frozen if it stood in one place for longer than it had been drawing, or in mid-frame.
  const Nanoseconds still = seen.time - seen.still_since;
  return still >= shortest_freeze &&
         (still > seen.frames.present.end - seen.frames.first_end || seen.had_begun_frame());
}

UnfinishedFrame HangWatch::describe(const Sighting& seen) {
  const std::string graphics_call = seen.graphics_call ? wire::name_of(*seen.graphics_call) : "";
  std::vector<std::string> places;
  if (seen.is_in_graphics_call) places.push_back(graphics_call);
  if (!seen.library_call.empty()) places.push_back(seen.library_call);
  if (seen.os_call) places.emplace_back(wire::name_of(*seen.os_call));
  UnfinishedFrame frame{seen.frames.stream, seen.without_frames()};
  if (seen.was_stopped) {
    frame.cause = "stopped";
    frame.whereabouts = "the process was stopped";
    return frame;
  }
  if (!seen.was_read) {
    frame.whereabouts = "frametap may not read the thread's memory, to see where it was";
    return frame;
  }
  frame.cause = !places.empty() ? places.front() : !seen.zone.empty() ? seen.zone : "application code";
  std::ranges::reverse(places);
  frame.whereabouts = "the thread was in " + (places.empty() ? "application code" : join(places, " inside "));
  if (!seen.zone.empty()) frame.whereabouts += ", in range " + seen.zone;
  if (!seen.is_in_graphics_call && seen.graphics_call) frame.whereabouts += ", after " + graphics_call;
  return frame;
}

HangWatch::Hang HangWatch::hang_of(const Sighting& seen) {
  const UnfinishedFrame frame = describe(seen);
  return {frame, seen.frames.present.end, seen.waits,
          fmt::format("{:.1f} s: {}", to_seconds(frame.time), frame.whereabouts)};
}

std::optional<HangWatch::Hang> HangWatch::current() const {
  const Sighting* longest = nullptr;
  for (const auto& [process, frames] : target_.builder.frames_so_far()) {
    const auto found = latest_.find(process);
    if (found == latest_.end() || interrupted_at_) continue;
    const Sighting& seen = found->second;
    if (seen.frames.count == frames.count && !seen.has_torn_down && !may_be_splash_screen(seen) &&
        (longest == nullptr || seen.without_frames() > longest->without_frames()))
      longest = &seen;
  }
  return longest != nullptr ? std::optional(hang_of(*longest)) : std::nullopt;
}

void HangWatch::finish() {
  if (target_.is_past_a_phase) return;
  const Sighting* worst = nullptr;
  const auto rank = [&](const Sighting& seen) { return std::pair(has_hung(seen), seen.without_frames()); };
  for (const auto& [process, seen] : latest_) {
    const auto frames = target_.builder.frames_so_far().find(process);
    const bool has_recovered =
        frames != target_.builder.frames_so_far().end() && frames->second.count != seen.frames.count;
    if (seen.frames.count > 0 && !has_recovered && (worst == nullptr || rank(seen) > rank(*worst))) worst = &seen;
  }
  if (worst == nullptr) return;
  const auto [frame, since, waits, subject] = hang_of(*worst);
  if (has_hung(*worst)) {
    target_.run.unfinished_frame = frame;
    for (const Wait& wait : waits) target_.builder.add(wait);
    target_.findings.add(diagnostics::unfinished_frame, subject);
  } else {
    target_.run.frameless_end = frame.time;
    target_.findings.add(diagnostics::slow_to_end, subject);
  }
}

}  // namespace frametap::inline collect
