// Places a GPU's timestamps on the CPU's timeline. The GPU's clock has its own origin and rate, drifts, may have few
// bits, and may jump.
#pragma once

#include <algorithm>
#include <cstdint>

#include "wire/record.h"

namespace frametap::recorder {

class GpuClock {
 public:
  GpuClock() = default;
  /// A unit of the GPU's is said to last `period` nanoseconds.
  GpuClock(unsigned bits, double ticks_per_ns, double period = 1)
      : spare_bits_(bits < 64 ? 64 - bits : 0),
        ticks_per_ns_(ticks_per_ns),
        stated_rate_(ticks_per_ns * period),
        rate_(stated_rate_) {}

  [[nodiscard]] bool is_set() const { return anchors_ > 0; }

  /// Often at first, while the rate is rough, and then four times a second.
  [[nodiscard]] bool wants_calibration(wire::Ticks time) const {
    return !is_set() || between(latest_.time, time) >= std::min(between(oldest_.time, latest_.time), ns(250e6));
  }

  /// The GPU's clock read `gpu` at some time from `before` to `after`. Returns false if it has jumped.
  bool calibrate(wire::Ticks before, std::uint64_t gpu, wire::Ticks after) {
    const Anchor fresh{before + (after - before) / 2, gpu, between(before, after) / 2 + ns(1000) + stated_rate_};
    if (!is_set()) return restart(fresh), true;
    const double elapsed = between(latest_.time, fresh.time);
    // A reading during which the thread lost the CPU would be worse than none.
    if (fresh.error > 4 * latest_.error + ns(10e3) + elapsed * 1e-4) return true;

    const double units = units_since_latest(gpu, fresh.time);
    const double allowed = ns(100e3) + fresh.error + latest_.error + elapsed * (rate_error_ + 0.01);
    const double miss = units * rate_ - elapsed;
    if (anchors_ > 1 ? miss > allowed || -miss > allowed : units * stated_rate_ * 100 < elapsed) {
      return restart(fresh), false;
    }
    const double total = latest_.units + units;
    latest_ = fresh;
    latest_.units = total;
    anchors_ = 2;
    if (between(middle_.time, fresh.time) > ns(200e6)) {
      oldest_ = middle_;
      middle_ = latest_;
    }
    const double span = between(oldest_.time, latest_.time);
    const double measured = span / (latest_.units - oldest_.units);
    rate_error_ = (oldest_.error + latest_.error) / span;
    const double deviation = measured / stated_rate_ - 1;
    rate_ = deviation > rate_error_ || -deviation > rate_error_ ? measured : stated_rate_;
    return true;
  }

  /// For a clock that cannot be read directly: takes `gpu` to have been read at `time`.
  void assume(wire::Ticks time, std::uint64_t gpu) {
    restart({time, gpu});
    rate_ = stated_rate_;
  }

  /// The same, where all that is known is that work ran after it was issued and before it was seen to be done.
  void keep_between(wire::Ticks issued, std::uint64_t gpu_start, std::uint64_t gpu_end, wire::Ticks seen) {
    if (!is_set() || to_ticks(gpu_start, issued) < issued) assume(issued, gpu_start);
    const wire::Ticks end = to_ticks(gpu_start, issued) + static_cast<wire::Ticks>(ticks_between(gpu_start, gpu_end));
    if (end > seen) assume(seen, gpu_end);
  }

  /// After a disjoint event, nothing that was known holds.
  void forget() { anchors_ = 0; }

  /// `near` tells the laps of a short counter apart.
  [[nodiscard]] wire::Ticks to_ticks(std::uint64_t gpu, wire::Ticks near) const {
    return latest_.time + static_cast<wire::Ticks>(whole(units_since_latest(gpu, near) * rate_));
  }

  /// Negative if `to` is before `from`.
  [[nodiscard]] std::int64_t ticks_between(std::uint64_t from, std::uint64_t to) const {
    return whole(static_cast<double>(wrapped(to - from)) * rate_);
  }

 private:
  struct Anchor {
    wire::Ticks time = 0;
    std::uint64_t gpu = 0;
    double error = 0;  ///< In ticks.
    double units = 0;  ///< Since the first anchor, without wrapping.
  };

  static double between(wire::Ticks from, wire::Ticks to) {
    return static_cast<double>(static_cast<std::int64_t>(to - from));
  }
  static std::int64_t whole(double value) {
    return static_cast<std::int64_t>(std::clamp(value + (value < 0 ? -0.5 : 0.5), -1e18, 1e18));
  }
  [[nodiscard]] double ns(double count) const { return count * ticks_per_ns_; }
  [[nodiscard]] std::int64_t wrapped(std::uint64_t difference) const {
    return static_cast<std::int64_t>(difference << spare_bits_) >> spare_bits_;
  }
  [[nodiscard]] double units_since_latest(std::uint64_t gpu, wire::Ticks near) const {
    const std::int64_t expected = whole(between(latest_.time, near) / rate_);
    return static_cast<double>(expected) +
           static_cast<double>(wrapped(gpu - latest_.gpu - static_cast<std::uint64_t>(expected)));
  }
  void restart(Anchor first) {
    oldest_ = middle_ = latest_ = first;
    anchors_ = 1;
  }

  unsigned spare_bits_ = 0;
  double ticks_per_ns_ = 1;
  double stated_rate_ = 1;
  double rate_ = 1;        ///< Ticks a GPU unit, from oldest_ to latest_.
  double rate_error_ = 0;  ///< As a share of the rate.
  int anchors_ = 0;        ///< 2 stands for more too.
  Anchor oldest_;
  Anchor middle_;
  Anchor latest_;
};

}  // namespace frametap::recorder
