#include "analysis/frames/pacing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/frames/frame_costs.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

double ratio(Nanoseconds a, Nanoseconds b) {
  return static_cast<double>(a.count()) / static_cast<double>(std::max(b, 1ns).count());
}

bool is_near(Nanoseconds time, Nanoseconds wanted, double tolerance) {
  return std::abs(ratio(time, wanted) - 1) < tolerance;
}

std::int64_t interval_at(const FrameStream& stream, std::size_t index) {
  const auto& changes = stream.swap_intervals;
  const auto next = std::partition_point(
      changes.begin(), changes.end(), [&](const auto& change) { return change.from_frame <= stream.frame_at(index); });
  return next == changes.begin() ? 1 : std::prev(next)->interval;
}

bool gpu_is_saturated(const Breakdown& typical) { return typical.gpu && typical.gpu->certain > typical.frame * 4 / 5; }

/// The period that the display keeps, if that is not the one that it states. It shows where the next frame was
/// already waiting: the step to it is then the display's alone.
std::optional<Nanoseconds> kept_period(const FrameStream& stream, Nanoseconds stated, std::int64_t interval) {
  std::vector<Nanoseconds> steps;
  steps.reserve(stream.shown.size());
  std::size_t all_steps = 0;
  Nanoseconds last = FrameStream::not_known;
  for (std::size_t index = 0; index < stream.shown.size(); ++index) {
    const Nanoseconds shown = stream.shown[index];
    if (shown == FrameStream::not_known) last = shown;
    if (shown < 0ns) continue;
    if (last >= 0ns && shown > last) {
      ++all_steps;
      // A frame that was discarded for this one had been waiting too.
      if (stream.presents[index].end <= last || stream.shown[index - 1] == FrameStream::discarded)
        steps.push_back(shown - last);
    }
    last = shown;
  }
  if (steps.size() < 3 || steps.size() < all_steps / 2) return std::nullopt;
  // The mean of the usual steps: a timer that counts in milliseconds, as Xvfb's does, is right only on average.
  const Nanoseconds median = median_in_place(steps);
  std::erase_if(steps, [median](Nanoseconds step) { return !is_near(step, median, 0.15); });
  if (steps.empty()) return std::nullopt;
  const Nanoseconds step = std::accumulate(steps.begin(), steps.end(), 0ns) / std::ssize(steps);
  const auto refreshes = std::max<std::int64_t>(1, std::llround(ratio(step, stated)));
  if (is_near(step, stated * refreshes, 0.01 + 0.1 / static_cast<double>(steps.size()))) return std::nullopt;
  // A display may also ignore the swap interval.
  return step / std::clamp(static_cast<std::int64_t>(ratio(step, stated) + 0.1), std::int64_t{1},
                           std::max<std::int64_t>(interval, 1));
}

/// With no word from the display: steady frames at a rate that displays have, and a good part of each spent in graphics
/// waits that the GPU does not explain.
bool looks_paced(const FrameSample& sample, const Breakdown& typical, std::int64_t interval) {
  const Nanoseconds unexplained =
      typical.gpu ? typical.graphics_wait() - typical.gpu->busy : typical.of(TimeUse::graphics_idle, TimeUse::flip);
  if (interval == 0 || sample.has_own_beat || sample.is_average || sample.spread > sample.pace / 10 ||
      unexplained < typical.frame / 5)
    return false;
  return is_common_refresh_period(sample.median / interval, 0.01) ||
         is_common_refresh_period(sample.pace / interval, 0.01);
}

}  // namespace

bool is_common_refresh_period(Nanoseconds period, double tolerance) {
  return std::ranges::any_of(std::initializer_list<int>{50, 60, 75, 90, 100, 120, 144, 165, 240},
                             [&](int hertz) { return is_near(period, Nanoseconds(1s) / hertz, tolerance); });
}

Pacing find_pacing(const FrameStream& stream, FrameRange range, const FrameSample& sample, const Breakdown& typical) {
  using enum Pacing::Kind;
  if (stream.display.kind != Display::Kind::window || range.size() == 0) return {};
  Pacing pacing{unknown, stream.display.refresh, false, interval_at(stream, range.last - 1)};
  if (sample.typical.empty()) return pacing;
  if (!pacing.period) {
    constexpr Nanoseconds faster_than_any_display = 1800us;
    if (stream.display.has_no_refresh || pacing.interval == 0 || sample.pace < faster_than_any_display)
      pacing.kind = unpaced;
    if (looks_paced(sample, typical, pacing.interval)) pacing.kind = in_step;
    return pacing;
  }

  // With a variable refresh rate, it is the GPU that the display waits for.
  const auto kept = gpu_is_saturated(typical) ? std::nullopt : kept_period(stream, *pacing.period, pacing.interval);
  const Nanoseconds period = kept.value_or(*pacing.period);
  pacing.period = period;
  pacing.is_corrected = kept.has_value();
  const Nanoseconds due = period * std::max<std::int64_t>(pacing.interval, 1);
  const bool is_at_rate = is_near(sample.pace, due, 0.03) || is_near(sample.pace, period, 0.03) ||
                          (!sample.has_own_beat && sample.pace < due * 11 / 10 && is_near(sample.median, due, 0.02));
  if (sample.is_average && pacing.interval != 0) {
    pacing.kind = sample.pace < period ? unpaced : slower;
  } else if (pacing.interval == 0) {
    // Toolkits set this, and then wait for the compositor themselves.
    const bool waits_itself =
        !stream.shown.empty() &&
        typical.of(TimeUse::events) + typical.of(TimeUse::polling, TimeUse::unknown) + typical.of(TimeUse::flip) >=
            typical.frame / 10;
    pacing.kind = is_at_rate && waits_itself && !gpu_is_saturated(typical) ? in_step : unpaced;
  } else {
    pacing.kind = is_at_rate ? in_step : sample.pace < period ? unpaced : slower;
  }
  return pacing;
}

std::optional<Nanoseconds> displayed_at(const FrameStream& stream, std::size_t index) {
  if (has_inferred_times(stream)) return stream.presents[index].end;
  return !stream.shown.empty() && stream.shown[index] >= 0ns ? std::optional(stream.shown[index]) : std::nullopt;
}

std::optional<Nanoseconds> display_latency(const FrameStream& stream, std::size_t index) {
  if (stream.shown.empty()) return measured(stream.logged.display_latency, index);
  if (stream.shown[index] < 0ns) return std::nullopt;
  return std::max(0ns, stream.shown[index] - stream.presents[index].start);
}

std::optional<std::uint64_t> count_missed_vsyncs(const FrameStream& stream, FrameRange range, const FrameSample& sample,
                                                 const Pacing& pacing, bool sets_own_pace,
                                                 const std::function<Nanoseconds(std::size_t)>& for_producer) {
  if (!pacing.period || pacing.kind == Pacing::Kind::unknown || pacing.kind == Pacing::Kind::unpaced)
    return std::nullopt;
  const Nanoseconds period = *pacing.period;
  const auto latency = [&](std::size_t index) { return display_latency(stream, index); };
  const Nanoseconds usual_latency = sets_own_pace ? median_of(measured_in(range, latency)) : 0ns;
  const double own_step = std::ceil(ratio(sample.pace, period) - 0.1);

  // In step, what is carried fades, so that a period that is a little out never adds up to a miss.
  const double kept_of_carry = pacing.kind != Pacing::Kind::in_step ? 1 : stream.shown.empty() ? 0.9 : 0.5;
  double missed = 0;
  double carried = 0;
  constexpr std::size_t most_queued = 3;
  double may_be_covered = 0;
  std::size_t last_late = 0;
  std::optional<std::size_t> last;
  for (std::size_t index = std::max<std::size_t>(range.first, 1) - 1; index < range.last; ++index) {
    const std::optional<Nanoseconds> shown = displayed_at(stream, index);
    if (!shown && stream.shown[index] == FrameStream::not_known) last.reset();
    if (!shown) continue;
    if (const std::optional<std::size_t> before = std::exchange(last, index)) {
      const double step = ratio(*shown - displayed_at(stream, *before).value_or(*shown), period);
      const auto due = static_cast<double>(std::max<std::int64_t>(interval_at(stream, index), 1));
      if (sets_own_pace) {
        // The app's timer and the display drift apart, so a frame is held a refresh longer now and then, though on
        // time.
        const Nanoseconds late =
            std::max(stream.presents[index].end - stream.presents[*before].end - for_producer(index) -
                         sample.pace * static_cast<std::int64_t>(index - *before),
                     latency(index).value_or(0ns) - usual_latency - period);
        missed += std::max(0.0, std::min(std::round(step) - std::max(due, own_step), std::round(ratio(late, period))));
      } else {
        // Parts of a refresh add up, for a display that starts one whenever it has a frame. And where the times are
        // inferred, a swap that returns late makes up for one that returned early.
        const double late = step - due + carried;
        // Swaps that return at once after a late one refill the queue. The frames that it held were shown meanwhile.
        if (index - last_late > most_queued) may_be_covered = 0;
        const double whole = std::max(-may_be_covered, std::round(late));
        if (stream.shown.empty()) may_be_covered += whole;
        if (whole > 0) last_late = index;
        missed += whole;
        carried = std::max(stream.shown.empty() ? -2.0 : -0.45, late - whole) * kept_of_carry;
      }
    }
  }
  return static_cast<std::uint64_t>(missed);
}

}  // namespace frametap::inline analysis
