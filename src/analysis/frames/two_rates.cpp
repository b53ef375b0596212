#include "analysis/frames/two_rates.h"

namespace frametap::inline analysis {
namespace {

/// Of the frames that lie wholly between two times.
std::optional<double> rate_between(const FrameStream& stream, Nanoseconds begin, Nanoseconds end) {
  const std::vector<Nanoseconds>& ends = stream.presents.ends();
  const auto first = std::ranges::lower_bound(ends, begin), after = std::ranges::upper_bound(ends, end);
  if (after - first < 3 || after[-1] == *first) return std::nullopt;
  return static_cast<double>(after - first - 1) / to_seconds(after[-1] - *first);
}

}  // namespace

std::optional<TwoRates> two_rates(const Capture& capture, const Selection& selection) {
  const std::optional<StreamId> main = selection.main_stream();
  if (!main) return std::nullopt;
  const FrameStream& chosen = capture.streams[*main];
  const auto process_of = [&](const FrameStream& stream) {
    return capture.threads[stream.presents.front().thread].process;
  };
  std::optional<StreamId> other;
  std::pair<bool, std::size_t> best{};
  for (const StreamId id : capture.streams.ids()) {
    const FrameStream& stream = capture.streams[id];
    if (stream.is_marked() == chosen.is_marked() || stream.presents.empty()) continue;
    // Tracy's named sets may be anything.
    if (stream.is_marked() && !stream.is_inferred && standing_of(capture, stream) == 0) continue;
    const std::pair rank(process_of(stream) == process_of(chosen), stream.presents.size());
    if (rank > best) best = rank, other = id;
  }
  if (!other) return std::nullopt;

  const StreamId steps = chosen.is_marked() ? *main : *other, presents = chosen.is_marked() ? *other : *main;
  const Presents &stepped = capture.streams[steps].presents, &presented = capture.streams[presents].presents;
  const Nanoseconds begin = std::max({selection.begin(), stepped.front().end, presented.front().end});
  const Nanoseconds end = std::min({selection.end(), stepped.back().end, presented.back().end});
  const std::optional<double> step_rate = rate_between(capture.streams[steps], begin, end);
  const std::optional<double> present_rate = rate_between(capture.streams[presents], begin, end);
  if (!step_rate || !present_rate) return std::nullopt;
  const bool is_same = std::max(*step_rate, *present_rate) < 1.1 * std::min(*step_rate, *present_rate);
  if (is_same && !capture.streams[steps].is_inferred) return std::nullopt;
  return TwoRates{steps, presents, *step_rate, *present_rate};
}

}  // namespace frametap::inline analysis
