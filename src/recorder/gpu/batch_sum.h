// Adds up the timed pieces of one batch of GPU work, and works out how much of the sum is certain.
//
// A driver may flush on its own in the middle of a piece. The GPU then finishes early and idles until the rest arrives,
// and the two timestamps cannot show that. Only what the GPU did after it had all of a piece is certain.
#pragma once

#include <algorithm>

#include "wire/notes.h"

namespace frametap::recorder {

class BatchSum {
 public:
  /// `submitted` is when the app's flush point, or failing that the recorder's first look, sent the batch on.
  explicit BatchSum(wire::Ticks submitted) : submitted_(submitted) {}

  /// The app issued the piece's last timestamp at `closed`.
  void add(wire::Ticks start, wire::Ticks end, wire::Ticks closed) {
    if (start_ == 0) start_ = start;
    end_ = end;
    busy_ += end - start;
    const wire::Ticks early_end = end > submitted_ ? std::min(closed, submitted_) : end;
    before_submit_ += early_end - std::min(start, early_end);
    const wire::Ticks certain_from = std::max(start, end > submitted_ ? submitted_ : closed);
    certain_ += end - std::min(end, certain_from);
  }

  /// llvmpipe and freedreno draw tile by tile, and a timestamp tells when the last tile got to it. So only a batch's
  /// last timestamp is right. The work began when the batch was submitted, or when the one before was done.
  void correct_for_tiles(wire::Ticks previous_end) {
    const wire::Ticks from = std::max(submitted_, previous_end);
    if (end_ <= from) return;
    start_ = std::min(start_, from);
    certain_ = end_ - from;
    busy_ = std::min(before_submit_, from - start_) + certain_;
  }

  [[nodiscard]] wire::GpuBatch result(std::uint64_t context) const {
    return {context, wire::GpuOutcome::measured, start_, end_, busy_, certain_};
  }

 private:
  wire::Ticks submitted_;
  wire::Ticks start_ = 0;
  wire::Ticks end_ = 0;
  wire::Ticks busy_ = 0;
  wire::Ticks certain_ = 0;
  wire::Ticks before_submit_ = 0;
};

}  // namespace frametap::recorder
