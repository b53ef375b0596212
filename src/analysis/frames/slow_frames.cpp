#include "analysis/frames/slow_frames.h"
#include "model/slow_limit.h"

#include <algorithm>
#include <span>

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t fewest_to_judge_by = 41;

FrameRange widened(FrameRange range, const FrameStream& stream) {
  if (range.size() >= fewest_to_judge_by) return range;
  const std::size_t margin = (fewest_to_judge_by - range.size() + 1) / 2;
  return {range.first > margin ? range.first - margin : first_timed(stream),
          std::min(stream.presents.size(), range.last + margin)};
}

/// One from each of `count` equal parts, at an irregular place, so as not to fall in step with the app.
std::vector<std::uint32_t> spread_over(const std::vector<std::uint32_t>& indices, std::size_t count) {
  if (indices.size() <= count) return indices;
  std::vector<std::uint32_t> chosen;
  for (std::size_t part = 0; part < count; ++part) {
    const std::size_t first = part * indices.size() / count;
    const std::size_t length = (part + 1) * indices.size() / count - first;
    chosen.push_back(indices[first + (part * 0x9E3779B97F4A7C15 >> 33) % length]);
  }
  return chosen;
}

/// It does not interpolate, which in a short run would let a slow frame raise its own limit.
Nanoseconds quartile(std::vector<Nanoseconds>& times, std::size_t which) {
  const auto index = times.begin() + static_cast<std::ptrdiff_t>(which * (times.size() - 1) / 4);
  std::nth_element(times.begin(), index, times.end());
  return *index;
}

Nanoseconds total_time(const FrameStream& stream, std::span<const std::uint32_t> indices) {
  Nanoseconds total{};
  for (const std::uint32_t index : indices) total += frame_time(stream, index);
  return total;
}

/// With frames queued, an app runs ahead of a GPU that cannot keep up, and then waits for it in one long frame. Such
/// frames are as much its pace as the quick ones. The very slowest is left out, as it may be of another kind.
bool is_gpus_rhythm(const FrameStream& stream, const FrameSample& sample, const std::vector<std::uint32_t>& quick,
                    Nanoseconds gpu_time) {
  if (sample.slow.size() < 2) return false;
  const auto recurring = std::span(sample.slow).subspan(1);
  const Nanoseconds in_quick = total_time(stream, quick);
  const Nanoseconds average = (in_quick + total_time(stream, recurring)) / (std::ssize(quick) + std::ssize(recurring));
  return gpu_time > in_quick / std::ssize(quick) * 101 / 100 && gpu_time >= average * 3 / 4;
}

/// A producer that works in batches makes frames come in bursts. If the long frames are frequent and take most of the
/// time, they are the pace as much as the quick ones are.
bool come_in_bursts(const FrameStream& stream, const FrameSample& sample, const std::vector<std::uint32_t>& quick) {
  return sample.slow.size() >= 10 && sample.slow.size() * 6 > quick.size() &&
         total_time(stream, std::span(sample.slow).subspan(1)) > total_time(stream, quick) * 3 / 2;
}

/// The index of the first frame after the start-up, or 0. It holds the slow frames among the first few, and the very
/// long ones until the app has settled: a loading screen or a menu costs much less or more than the frames that follow.
std::uint32_t end_of_loading(const FrameStream& stream, Nanoseconds median, Nanoseconds limit, const FrameCost& cost) {
  constexpr std::size_t settling_frames = 5;
  const Nanoseconds very_long = std::max<Nanoseconds>(100ms, median * 4);
  const std::size_t count = stream.presents.size();
  std::size_t end = first_timed(stream);
  std::vector<Nanoseconds> later_costs;
  for (std::size_t index = count / 2; index < count; index += count / 200 + 1) later_costs.push_back(cost(index));
  const Nanoseconds usual = median_in_place(later_costs);
  std::size_t like_later = 0, last_load = end;
  Nanoseconds lost{}, lost_in_loading{};
  for (std::size_t index = end; index < count; ++index) {
    const Nanoseconds time = frame_time(stream, index);
    if (like_later < settling_frames)
      like_later =
          time <= limit && cost(index) > usual / 2 - 100us && cost(index) < usual * 2 + 100us ? like_later + 1 : 0;
    if (time <= limit) continue;
    lost += time - median;
    const bool is_load = time >= very_long && like_later < settling_frames;
    if (index >= count / 2 || !(is_load || index == end || index < last_load + settling_frames)) continue;
    end = index + 1, lost_in_loading = lost;
    if (is_load) last_load = end;
  }
  if (lost_in_loading == 0ns) return 0;
  // A stutter that goes on as it began is not loading.
  const Nanoseconds loaded = stream.presents[end - 1].end;
  const double before = to_seconds(lost_in_loading) / to_seconds(loaded - stream.presents.front().end);
  const double after =
      to_seconds(lost - lost_in_loading) / to_seconds(std::max(1ns, stream.presents.back().end - loaded));
  return before > 2 * after ? static_cast<std::uint32_t>(end) : 0;
}

}  // namespace

FrameSample sample_frames(const FrameStream& stream, FrameRange selected, Nanoseconds gpu_time,
                          std::size_t most_sampled, const FrameCost& start_up_cost) {
  selected.first = std::max(selected.first, first_timed(stream));
  if (selected.first >= selected.last) return {};
  const FrameRange basis = widened(selected, stream);
  std::vector<Nanoseconds> times = frame_times(stream, basis);
  FrameSample sample{median_in_place(times)};
  const Nanoseconds upper = quartile(times, 3);
  sample.spread = upper - quartile(times, 1);
  Nanoseconds limit = slow_limit(upper - sample.spread, sample.median, upper);

  for (std::size_t index = std::max<std::size_t>(basis.first, 1); index < basis.last; ++index) {
    times[index - basis.first] = stream.presents[index].start - stream.presents[index - 1].start;
  }
  const Nanoseconds beat = quartile(times, 2);
  sample.has_own_beat = stream.display.kind == Display::Kind::window && times.size() >= 10 &&
                        std::chrono::abs(beat - sample.median) > beat / 30 &&
                        quartile(times, 3) - quartile(times, 1) < beat / 20;
  if (sample.has_own_beat) limit = std::max(limit, beat + stream.display.refresh.value_or(17ms));

  times = std::vector<Nanoseconds>();
  if (start_up_cost) sample.loaded = end_of_loading(stream, sample.median, limit, start_up_cost);
  // The quick frames of a loading screen are not typical either, unless only those are selected.
  const std::size_t first_usual = sample.loaded < selected.first + selected.size() / 2 ? sample.loaded : 0;
  std::vector<std::uint32_t> indices;
  indices.reserve(basis.size());
  for (auto index = static_cast<std::uint32_t>(basis.first); index < basis.last; ++index) {
    if (frame_time(stream, index) <= limit) {
      if (index >= first_usual) indices.push_back(index);
    } else if (index >= selected.first && index < selected.last) {
      (index < sample.loaded ? sample.loading : sample.slow).push_back(index);
    }
  }
  // Typical frames should last long enough in all to hold some thousand stack samples.
  const std::size_t sample_size =
      std::min<std::size_t>(most_sampled, std::clamp<std::int64_t>(2s / std::max(sample.median, 1ns), 101, 1001));
  sample.normal = spread_over(indices, std::min<std::size_t>(sample_size, 101));
  std::erase_if(indices, [selected](std::uint32_t index) { return index < selected.first || index >= selected.last; });
  std::stable_sort(sample.slow.begin(), sample.slow.end(),
                   [&](std::uint32_t a, std::uint32_t b) { return frame_time(stream, a) > frame_time(stream, b); });
  if (indices.empty()) {
    indices = sample.slow.empty() ? sample.loading : sample.slow;
  } else if (is_gpus_rhythm(stream, sample, indices, gpu_time) || come_in_bursts(stream, sample, indices)) {
    sample.is_average = true;
    indices.insert(indices.end(), sample.slow.begin() + 1, sample.slow.end());
    // So that the sample has its share of the long ones.
    std::ranges::stable_sort(indices, {}, [&](std::uint32_t index) { return frame_time(stream, index); });
  }
  sample.typical = spread_over(indices, sample_size);
  std::ranges::sort(sample.typical);
  if (!indices.empty()) sample.pace = total_time(stream, indices) / std::ssize(indices);
  return sample;
}

}  // namespace frametap::inline analysis
