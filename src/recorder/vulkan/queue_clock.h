// Puts the timestamps of a queue's batches on the CPU's timeline, and sees whether they can be believed.
#pragma once

#include "recorder/gpu/clock.h"
#include "recorder/vulkan/batch.h"

namespace frametap::recorder::vulkan {

class QueueClock {
 public:
  QueueClock(const Device& device, const Family& family);

  /// Reads the GPU's clock, if that is due.
  void calibrate();

  struct Interval {
    wire::Ticks start = 0;
    wire::Ticks end = 0;
  };
  /// For a batch whose results are there. Sets its outcome, and the time of each of its stamps.
  Interval place(Batch& batch);

 private:
  void place_stamps(Batch& batch, std::uint64_t origin, Interval whole) const;
  [[nodiscard]] std::int64_t time_in_views(const Bracket& bracket, const Step& from, const Step& to,
                                           std::uint64_t origin) const;

  const Device& device_;
  GpuClock clock_;
  bool can_read_;
  bool has_told_of_roughness_ = false;
  wire::Ticks jumped_at_ = 0;
  wire::Ticks last_end_ = 0;
  std::uint64_t last_end_on_gpu_ = 0;
  std::uint32_t implausible_in_a_row_ = 0;
};

}  // namespace frametap::recorder::vulkan
