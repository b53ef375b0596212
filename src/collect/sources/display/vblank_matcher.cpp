#include "collect/sources/display/vblank_matcher.h"

#include <algorithm>

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t remembered_presents = 8192;
/// No swap chain is longer.
constexpr std::int64_t most_queued = 8;
/// A vblank's time is that of the first line after it, so a frame that just made it can seem to come later.
constexpr Nanoseconds slack = 500us;

}  // namespace

std::optional<Nanoseconds> plausible_period(Nanoseconds period) {
  return period > 100us && period < 2s ? std::optional(period) : std::nullopt;
}

void VblankMatcher::add_present(Nanoseconds start) {
  if (presents_++ == 0) first_start_ = start;
  recent_starts_.push_back(start);
  if (recent_starts_.size() > remembered_presents) recent_starts_.pop_front();
}

std::optional<Nanoseconds> VblankMatcher::start_of(std::int64_t frame) const {
  const std::int64_t back = presents_ - frame;
  if (back < 0 || back >= std::ssize(recent_starts_)) return std::nullopt;
  return recent_starts_[recent_starts_.size() - 1 - static_cast<std::size_t>(back)];
}

void VblankMatcher::add_vblank(Nanoseconds time, std::int64_t count) {
  // A window that moves to another monitor, or off all, is on another counter.
  const std::optional<Nanoseconds> known = period();
  const bool is_same_counter = last_ && count >= last_->count && count - last_->count < 1'000'000 &&
                               (!known || std::chrono::abs(time - last_->time - *known * (count - last_->count)) <
                                              *known * 2 + (time - last_->time) / 4);
  last_ = {time, count};
  if (!is_same_counter) first_ = last_;
}

void VblankMatcher::move_vblanks(Nanoseconds by) {
  if (first_) first_->time += by;
  if (last_) last_->time += by;
}

std::optional<Nanoseconds> VblankMatcher::period() const {
  if (!first_ || !last_ || last_->count == first_->count) return std::nullopt;
  return plausible_period((last_->time - first_->time) / (last_->count - first_->count));
}

std::optional<std::int64_t> VblankMatcher::match_completion(std::uint32_t serial, Nanoseconds time,
                                                            Nanoseconds listening_since) {
  // The newest frame that had begun to be presented by then.
  std::int64_t newest = presents_;
  while (start_of(newest) > time + slack) --newest;
  if (!start_of(newest)) return std::nullopt;

  std::int64_t frame = completed_ + 1;
  // An unpaced app may make any number of presents before the server reports on one, but it reports on each.
  const bool is_next = completed_ != 0 && serial == last_serial_ + 1;
  last_serial_ = serial;
  if ((completed_ == 0 && listening_since > first_start_) ||
      (newest - frame >= most_queued && !is_next && serial != frame)) {
    // Mesa numbers its presents from 1, as frames are.
    frame = serial <= newest && newest - serial < most_queued ? serial : newest;
  }
  if (frame > newest) {
    // A copy with no vsync is given the time of the vblank before it.
    if (!start_of(frame) || serial != frame) return std::nullopt;
  }
  completed_ = frame;
  return frame;
}

std::vector<VblankMatcher::Match> VblankMatcher::match_counters(Nanoseconds look, Nanoseconds time,
                                                                std::int64_t vblanks, std::int64_t swaps,
                                                                std::int64_t interval) {
  const std::int64_t last_look = last_ ? last_->count : 0;
  add_vblank(time, vblanks);
  const std::optional<Nanoseconds> step = period();
  const bool was_awaited = look - time < 3 * slack && start_of(presents_).value_or(time) < time - slack;
  std::vector<Match> matches;
  for (std::int64_t frame = std::max(counted_ + 1, swaps - most_queued); frame <= swaps; ++frame) {
    const std::optional<Nanoseconds> start = start_of(frame);
    if (!start || *start > time + slack || (!step && frame != swaps)) continue;
    std::int64_t back = 0;
    if (step && !(was_awaited && frame == swaps)) {
      const std::int64_t earliest =
          std::max({vblanks - (time - *start) / *step, last_look + 1, last_shown_vblank_ + interval});
      back = std::clamp(vblanks - earliest, (swaps - frame) * interval, std::int64_t{1'000'000});
    }
    // A driver that does not keep to the swap interval has counted more swaps than there were vblanks.
    if (time - step.value_or(0ns) * back < *start - slack || (interval > 0 && vblanks - back <= last_shown_vblank_))
      continue;
    last_shown_vblank_ = vblanks - back;
    matches.push_back({frame, time - step.value_or(0ns) * back});
  }
  counted_ = std::max(counted_, swaps);
  return matches;
}

}  // namespace frametap::inline collect
