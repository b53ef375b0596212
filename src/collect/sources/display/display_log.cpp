#include "collect/sources/display/display_log.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/diagnostics.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;
using wire::Platform;

/// Each is a client of the X server, which takes 256 or so.
constexpr std::size_t most_listeners = 32;
/// A compositor that has answered for none of this many frames is asked for its refresh rate directly.
constexpr std::int64_t frames_until_asking = 4;
constexpr Nanoseconds patience_at_end = 200ms;
/// A display time further than this from when it was reported is on some other clock.
constexpr Nanoseconds longest_age = 3600s;
constexpr char x_present[] = "X Present";
/// In the order of wire::ShowingSource.
constexpr const char* source_names[] = {"Wayland presentation", "DRM page flip", "VK_GOOGLE_display_timing",
                                        "VK_KHR_present_wait"};

}  // namespace

DisplayLog::Watched& DisplayLog::touch(Surface surface) {
  changed_.insert(surface);
  return surfaces_[surface];
}

void DisplayLog::start_listener(Surface surface, Watched& watched) {
  const std::unique_ptr<wire::SurfaceNote> note = std::move(watched.to_ask_about);
  if (listened_to_.size() == most_listeners)
    return target_.findings.add(diagnostics::display_not_asked, "the app has more than 32 windows at once");
  watched.listener = std::make_unique<DisplayListener>(*note, target_.settings.time_display != 0);
  listened_to_.insert(surface);
}

void DisplayLog::take(const Note& note) {
  if (const auto showing = note.as<wire::Showing>()) add(note.process(), note.time, *showing);
  if (const auto values = note.as<wire::SyncValues>()) add(note.process(), note.time, *values);
  if (const auto rate = note.as<wire::RefreshRate>()) add(note.process(), *rate);
  if (const auto interval = note.as<wire::SwapInterval>()) add(note.process(), *interval);
  if (const auto surface = note.as<wire::SurfaceNote>()) add(note.process(), *surface);
}

void DisplayLog::add_present(Surface surface, Nanoseconds start) {
  Watched& watched = touch(surface);
  watched.matcher.add_present(start);
  if (watched.to_ask_about && watched.matcher.presents() == frames_until_asking && !watched.stated_refresh) {
    start_listener(surface, watched);
  }
}

void DisplayLog::add(ProcessId process, const wire::SurfaceNote& note) {
  const Surface surface{process, note.surface};
  Watched& watched = touch(surface);
  watched.display.kind = note.platform == Platform::offscreen ? Display::Kind::offscreen : Display::Kind::window;
  if (watched.listener || (note.platform != Platform::x11 && note.platform != Platform::wayland)) return;
  watched.to_ask_about = std::make_unique<wire::SurfaceNote>(note);
  if (note.platform != Platform::x11) return;
  // A window has one surface at a time, so this one takes over from any before it.
  watched.x_window = fmt::format("{} {}", note.x_window, text_of(note.display));
  std::erase_if(listened_to_, [&](Surface other) {
    if (surfaces_.at(other).x_window != watched.x_window) return false;
    listen(other, Nanoseconds::max(), 0ns);
    surfaces_.at(other).listener.reset();
    return true;
  });
  start_listener(surface, watched);
}

void DisplayLog::add(ProcessId process, const wire::SwapInterval& note) {
  Watched& watched = touch({process, note.surface});
  watched.interval = std::clamp<std::int64_t>(note.interval, 0, FrameStream::SwapInterval::longest);
  watched.interval_changes.push_back({watched.matcher.presents() + 1, watched.interval});
}

void DisplayLog::add(ProcessId process, const wire::RefreshRate& note) {
  if (const auto period = plausible_period(Nanoseconds(note.period)))
    touch({process, note.surface}).stated_refresh = period;
}

void DisplayLog::show(Watched& watched, const char* source, VblankMatcher::Match match) {
  if (match.frame < 1 || match.frame > watched.matcher.presents() + 1024) return;
  watched.display.source = source;
  watched.showings.push_back(match);
}

void DisplayLog::add(ProcessId process, Nanoseconds time, const wire::Showing& note) {
  Watched& watched = touch({process, note.surface});
  if (note.source > wire::ShowingSource::present_wait) return;
  const Nanoseconds age(note.age);
  // Some compositors promise a time that is still to come.
  if (note.was_discarded == 0 && (age < -1s || age > std::min(time, longest_age))) {
    return target_.findings.add(diagnostics::display_clock);
  }
  if (const auto period = plausible_period(Nanoseconds(note.refresh))) watched.stated_refresh = period;
  const bool is_drivers = note.source >= wire::ShowingSource::display_timing;
  if (watched.driver_tells && !is_drivers) return;
  watched.driver_tells = is_drivers;
  show(watched, source_names[static_cast<std::size_t>(note.source)],
       {note.frame, note.was_discarded != 0 ? FrameStream::discarded : time - age});
}

void DisplayLog::add(ProcessId process, Nanoseconds time, const wire::SyncValues& note) {
  Watched& watched = touch({process, note.surface});
  const auto is_count = [](std::int64_t value) { return value >= 0 && value >> 52 == 0; };
  if (watched.display.source == x_present || note.vblank_time == 0 || !is_count(note.vblank_time) ||
      !is_count(note.vblanks) || !is_count(note.swaps)) {
    return;
  }
  const Nanoseconds on_its_clock = std::chrono::microseconds(note.vblank_time);
  Nanoseconds vblank = target_.scale.from_monotonic(on_its_clock);
  if (watched.counter_offset || std::chrono::abs(vblank - time) > 2s) {
    // The clock is not CLOCK_MONOTONIC. The look that came soonest after its vblank gives the offset.
    const Nanoseconds before = watched.counter_offset.value_or(time - on_its_clock);
    const Nanoseconds offset = std::min(time - on_its_clock, before);
    watched.counter_offset = offset;
    watched.matcher.move_vblanks(offset - before);
    vblank = on_its_clock + offset;
  }
  for (const auto& match : watched.matcher.match_counters(time, vblank, note.vblanks, note.swaps, watched.interval)) {
    if (match.time > 0ns) show(watched, note.is_egl != 0 ? "EGL_CHROMIUM_sync_control" : "GLX_OML_sync_control", match);
  }
}

bool DisplayLog::listen(Surface surface, Nanoseconds known_until, Nanoseconds patience) {
  Watched& watched = surfaces_.at(surface);
  const DisplayListener::News news = watched.listener->take_news(patience);
  // On Wayland, the feedback knows which output the window is on.
  if (news.refresh && (!watched.x_window.empty() || !watched.stated_refresh)) {
    touch(surface).stated_refresh = plausible_period(*news.refresh);
    watched.display.has_no_refresh = *news.refresh == 0ns;
  }
  if (news.listening_since) watched.listening_since = target_.scale.from_monotonic(*news.listening_since);
  watched.completions.insert(watched.completions.end(), news.completions.begin(), news.completions.end());

  for (; !watched.completions.empty(); watched.completions.pop_front()) {
    const XWindow::Completion& done = watched.completions.front();
    const Nanoseconds time = target_.scale.from_monotonic(done.time);
    if (time <= 0ns || time > target_.now() + 1s) {
      target_.findings.add(diagnostics::display_clock);
      continue;
    }
    header_.hears_x_presents.store(1, std::memory_order_relaxed);
    if (time > known_until) break;
    const auto frame = watched.matcher.match_completion(done.serial, time, watched.listening_since.value_or(0ns));
    if (!done.was_skipped)
      watched.matcher.add_vblank(time, static_cast<std::int64_t>(done.vblanks >> 52 == 0 ? done.vblanks : 0));
    if (frame && !watched.driver_tells)
      show(touch(surface), x_present, {*frame, done.was_skipped ? FrameStream::discarded : time});
  }
  const bool is_stuck = patience > 0ns && !news.has_answered;
  const bool goes_on = patience == 0ns && (!news.has_ended || !watched.completions.empty());
  if (!goes_on && (is_stuck || !news.error.empty()))
    touch(surface).why_not_asked = is_stuck ? "the display's server did not answer" : news.error;
  return goes_on;
}

void DisplayLog::tell_recorder_of_refreshes(const Watched& watched) {
  if (!watched.display.refresh) return;
  const auto in_ticks = [this](Nanoseconds time) {
    return static_cast<wire::Ticks>(static_cast<double>(time.count()) * target_.settings.ticks_per_ns);
  };
  header_.refresh_period.store(in_ticks(*watched.display.refresh), std::memory_order_relaxed);
  if (watched.showings.empty() || watched.showings.back().time <= 0ns || watched.interval == 0) return;
  const wire::Ticks ticks = wire::read_clock(target_.settings.clock);
  const Nanoseconds age = target_.scale.to_time(ticks) - watched.showings.back().time;
  if (age > 0ns) header_.recent_vblank.store(ticks - in_ticks(age), std::memory_order_relaxed);
}

void DisplayLog::write(Surface surface, Watched& watched) {
  const std::optional<StreamId> stream = target_.builder.stream_of(surface);
  // A measured period changes a little with each frame, and each change would be stored.
  std::optional<Nanoseconds>& known = watched.display.refresh;
  const std::optional<Nanoseconds> refresh = watched.stated_refresh ? watched.stated_refresh : watched.matcher.period();
  if (watched.stated_refresh || !known || !refresh || std::chrono::abs(*refresh - *known) > *known / 100'000)
    known = refresh;
  tell_recorder_of_refreshes(watched);
  // Many a window is only a probe, and never has a frame time.
  if (!watched.why_not_asked.empty() && watched.matcher.presents() > 1)
    target_.findings.add(diagnostics::display_not_asked, std::exchange(watched.why_not_asked, {}));
  if (stream) {
    target_.builder.describe(surface, watched.display);
    for (const auto& change : watched.interval_changes) target_.builder.add(store::IntervalChange{*stream, change});
    for (const auto& [frame, time] : watched.showings)
      target_.builder.add(store::Showing{*stream, frame, time.count()});
  }
  // Before the window opens, only the interval that is in force matters.
  auto& changes = watched.interval_changes;
  changes.erase(changes.begin(), stream || changes.empty() ? changes.end() : changes.end() - 1);
  watched.showings.clear();
}

void DisplayLog::forget(ProcessId process) {
  std::erase_if(listened_to_, [process](Surface surface) { return surface.process == process; });
  std::erase_if(surfaces_, [process](const auto& entry) { return entry.first.process == process; });
}

void DisplayLog::update(Nanoseconds snapshot_time, bool is_last) {
  // A present is recorded when it returns, which may be well after its frame was shown.
  const Nanoseconds known_until = is_last ? Nanoseconds::max() : snapshot_time - 250ms;
  for (auto surface = listened_to_.begin(); surface != listened_to_.end();) {
    if (listen(*surface, known_until, is_last ? patience_at_end : 0ns)) {
      ++surface;
      continue;
    }
    surfaces_.at(*surface).listener.reset();
    surface = listened_to_.erase(surface);
  }
  for (const Surface surface : changed_) write(surface, surfaces_.at(surface));
  changed_.clear();
}

}  // namespace frametap::inline collect
