#include "compare/batches.h"

#include <cmath>

#include "analysis/frames/frames.h"

namespace frametap::inline compare {

Batches::Batches(const Capture& capture, const Selection& selection) {
  const std::optional<StreamId> id = selection.main_stream();
  if (!id) return;
  const FrameStream& stream = capture.streams[*id];
  FrameRange range = selection.frames_of(stream);
  range.first = std::max(range.first, first_timed(stream));
  if (range.first >= range.last) return;
  const std::size_t count = std::min(Sums().size(), range.size());
  edges_.push_back(frame_begin(stream, range.first));
  for (std::size_t i = 1, first = range.first; i <= count; ++i) {
    const std::size_t last = range.first + i * range.size() / count;
    edges_.push_back(std::max(edges_.back(), stream.presents[last - 1].end));
    frames_.push_back(static_cast<double>(last - std::exchange(first, last)));
  }
}

Sample Batches::per_frame(const Sums& sums) const {
  std::vector<double> means = frames_;
  for (std::size_t i = 0; i < means.size(); ++i) means[i] = sums[i] / frames_[i];
  const double mean =
      std::accumulate(sums.begin(), sums.end(), 0.0) / std::accumulate(frames_.begin(), frames_.end(), 0.0);
  return {mean, error_from_batches(means, mean)};
}

std::optional<Sample::StandardError> Batches::doubt_of(const Tally& tally) const {
  if (frames_.size() >= 2 && time_of(tally).in_frames >= tally.total / 2)
    return per_frame(tally.batches).standard_error;
  const double mean = tally.total / tally.count;
  return error_from_deviation(
      mean, std::sqrt(std::max(0.0, tally.squares - tally.total * mean) / std::max(tally.count - 1, 1.0)), tally.count);
}

}  // namespace frametap::inline compare
