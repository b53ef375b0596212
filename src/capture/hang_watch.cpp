#include "capture/hang_watch.h"

#include <re2/re2.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"
#include "system/process_tree.h"
#include "wire/whereabouts.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds shortest_hang = 1s;
constexpr Nanoseconds between_looks = 20ms;
constexpr std::int64_t usual_frames_in_hang = 10;

template <class T>
bool read_from_app(std::int64_t pid, std::uint64_t address, T& value) {
  const iovec here{&value, sizeof value};
  const iovec there{reinterpret_cast<void*>(address), sizeof value};
  return process_vm_readv(static_cast<pid_t>(pid), &here, 1, &there, 1, 0) == sizeof value;
}

bool tears_down(wire::FunctionId function) {
  static const RE2 names(
      "(egl|glX)(Destroy(Context|Surface|Window)|Terminate|ReleaseThread)|vkDestroy(Swapchain|Surface|Device|Instance)."
      "*");
  return RE2::FullMatch(wire::name_of(function), names);
}

}  // namespace

bool HangWatch::is_due(Nanoseconds now) const {
  const CaptureBuilder::FramesSoFar& frames = target_.builder.frames_so_far();
  if (frames.count < 3 || !target_.window.contains(now) || (latest_ && now - latest_->time < between_looks))
    return false;
  const Nanoseconds usual = (frames.present.end - frames.first_end) / (frames.count - 1);
  return now - frames.present.end >= std::max({shortest_hang, usual * usual_frames_in_hang, frames.longest_gap});
}

void HangWatch::look(Nanoseconds now, const Thread& thread, const wire::ThreadSlot* slot) {
  Sighting seen{target_.builder.frames_so_far().present.end, now};
  wire::LatestGraphicsCall call{};
  wire::Whereabouts place;
  const auto pid = static_cast<pid_t>(thread.pid);
  seen.was_stopped = target_.stops.is_stopped(pid);
  // The pid is the app's word, and frametap may have the right to read other processes too.
  const bool is_the_apps = std::ranges::count(ancestry(pid), getpid()) > 0;
  seen.was_read = slot != nullptr && is_the_apps && read_from_app(thread.pid, slot->latest_graphics_call, call) &&
                  read_from_app(thread.pid, slot->whereabouts, place);
  // A process that is just ending has no memory left.
  if (!seen.was_read && latest_ && latest_->was_read && latest_->frame_end == seen.frame_end) return;
  if (seen.was_read) {
    if (const wire::FunctionId function{wire::Record{0, call.tag}.name()};
        call.tag != 0 && wire::is_graphics(function)) {
      seen.graphics_call = function;
      seen.is_in_graphics_call = call.frame != 0;
    }
    if (place.os_call - 1 < wire::function_count) seen.os_call = wire::FunctionId{place.os_call - 1};
    if (place.depth > 0)
      seen.zone = annotations_.text_at(place.zones[(place.depth - 1) % wire::Whereabouts::kept_zones]);
  }
  latest_ = seen;
}

UnfinishedFrame HangWatch::describe(const Sighting& seen) {
  const std::string graphics_call = seen.graphics_call ? wire::name_of(*seen.graphics_call) : "";
  std::vector<std::string> places;
  if (seen.is_in_graphics_call) places.push_back(graphics_call);
  if (seen.os_call) places.emplace_back(wire::name_of(*seen.os_call));
  UnfinishedFrame frame{.time = seen.time - seen.frame_end};
  if (seen.was_stopped) {
    frame.cause = "stopped";
    frame.place = "the process was stopped";
    return frame;
  }
  if (!seen.was_read) {
    frame.place = "frametap may not read the thread's memory, to see where it was";
    return frame;
  }
  frame.cause = !places.empty() ? places.front() : !seen.zone.empty() ? seen.zone : "application code";
  std::ranges::reverse(places);
  frame.place = "the thread was in " + (places.empty() ? "application code" : join(places, " inside "));
  if (!seen.zone.empty()) frame.place += ", in range " + seen.zone;
  if (!seen.is_in_graphics_call && seen.graphics_call) frame.place += ", after " + graphics_call;
  return frame;
}

void HangWatch::finish(bool ended_by_signal) {
  const CaptureBuilder::FramesSoFar& frames = target_.builder.frames_so_far();
  if (!latest_ || latest_->frame_end != frames.present.end) return;
  const Sighting& seen = *latest_;
  if (seen.graphics_call && tears_down(*seen.graphics_call)) return;

  // An app that ends by itself may take its time over that. It has hung only if it had begun to draw another frame.
  const Window& window = target_.window;
  const bool ran_out_of_time =
      !window.was_closed_by_output() && !window.was_closed_by_range() && window.end() - seen.time < 500ms;
  const bool was_killed = ended_by_signal && target_.now() - seen.time < 500ms;
  const bool has_drawn =
      seen.graphics_call && (wire::function(*seen.graphics_call).traits & wire::trait::gpu_work) != 0;
  // Where a marker ends the frames, the last draw may have been part of the last one.
  const bool had_begun_frame = (seen.is_in_graphics_call || (has_drawn && frames.present.end > frames.present.start)) &&
                               !window.was_closed_by_output();
  if (!ran_out_of_time && !was_killed && !had_begun_frame) return;

  UnfinishedFrame frame = describe(seen);
  frame.stream = frames.stream;
  target_.run.facts[fact::unfinished_frame] = frame.as_fact();
  target_.findings.add(Finding::unfinished_frame,
                       fmt::format("{:.1f} s of the recording: {}", to_seconds(frame.time), frame.place));
}

}  // namespace frametap
