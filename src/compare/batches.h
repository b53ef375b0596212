// The main stream's frames in ten stretches of about the same number. How much a sum varies from one stretch to the
// next is all that a single run shows of its noise.
#pragma once

#include <array>
#include <numeric>

#include "compare/digest.h"

namespace frametap::inline compare {

class Batches {
 public:
  using Sums = std::array<double, 10>;

  struct Tally {
    double count = 0;
    double total = 0;
    double squares = 0;
    Sums batches{};
    Sums starts{};  ///< How many began in each.
  };

  Batches(const Capture& capture, const Selection& selection);

  /// `amount` is spread evenly from `start` on for `duration`.
  void add(Nanoseconds start, Nanoseconds duration, Nanoseconds amount, Tally& tally) {
    add(start, duration, static_cast<double>(amount.count()), tally);
  }
  void add(Nanoseconds start, Nanoseconds duration, double amount, Tally& tally) {
    tally.count += 1, tally.total += amount, tally.squares += amount * amount;
    const Nanoseconds end = start + duration;
    if (edges_.empty() || end < edges_.front() || start >= edges_.back()) return;
    while (latest_ > 0 && start < edges_[latest_]) --latest_;
    while (start >= edges_[latest_ + 1]) ++latest_;
    if (start >= edges_[latest_]) ++tally.starts[latest_];
    if (start >= edges_[latest_] && end <= edges_[latest_ + 1]) return void(tally.batches[latest_] += amount);
    for (std::size_t i = latest_; i < frames_.size() && edges_[i] < end; ++i) {
      const Nanoseconds inside = std::min(end, edges_[i + 1]) - std::max(start, edges_[i]);
      tally.batches[i] += amount * to_seconds(inside) / to_seconds(duration);
    }
  }

  [[nodiscard]] bool empty() const { return edges_.empty(); }
  [[nodiscard]] Nanoseconds end() const { return edges_.back(); }
  /// The mean for a frame.
  [[nodiscard]] Sample per_frame(const Sums& sums) const;
  [[nodiscard]] static ZoneDigest::Time time_of(const Tally& tally) {
    return {tally.total, std::accumulate(tally.batches.begin(), tally.batches.end(), 0.0)};
  }
  [[nodiscard]] std::optional<Sample::StandardError> doubt_of(const Tally& tally) const;

 private:
  std::vector<Nanoseconds> edges_;
  std::vector<double> frames_;
  std::size_t latest_ = 0;
};

using Tally = Batches::Tally;

}  // namespace frametap::inline compare
