// One GPU context of a live client: its clock, and the zones whose times have not come yet.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "model/sink.h"

namespace frametap::tracy {

class GpuContext {
 public:
  /// `owner` is the tid of the one thread that uses it, or 0.
  GpuContext(CaptureSink& sink, std::uint32_t owner, float period, bool is_calibrated)
      : sink_(sink), device_(sink.add_queue()), owner_(owner), period_(period), is_calibrated_(is_calibrated) {}

  [[nodiscard]] QueueId device() const { return device_; }
  [[nodiscard]] std::uint32_t owner() const { return owner_; }

  /// The GPU's counter read `ticks` at `time`.
  void synchronize(std::int64_t ticks, Nanoseconds time);
  /// The same, `elapsed` after the last.
  void calibrate(std::int64_t ticks, Nanoseconds time, std::int64_t elapsed);

  /// Zones nest by `tid`, unless the context has an owner.
  void begin(std::uint32_t tid, std::uint16_t query, const GpuWork& work);
  void end(std::uint32_t tid, std::uint16_t query);
  /// Returns the time that the ticks stand for.
  Nanoseconds answer(std::uint16_t query, std::int64_t ticks);

  [[nodiscard]] std::uint64_t unfinished() const { return unfinished_; }

 private:
  struct Zone {
    GpuWork work;
    bool is_outermost;
    bool has_start = false;
  };

  [[nodiscard]] std::int64_t in_nanoseconds(std::int64_t ticks) const;

  CaptureSink& sink_;
  QueueId device_;
  std::uint32_t owner_;
  double period_;
  bool is_calibrated_;
  std::int64_t gpu_origin_ = 0;
  Nanoseconds origin_{};
  double rate_ = 1;
  std::int64_t last_ticks_ = 0;
  std::int64_t wrapped_ = 0;
  std::int64_t wrap_ = 0;
  std::map<std::uint32_t, std::vector<std::shared_ptr<Zone>>> open_;
  std::unordered_map<std::uint16_t, std::shared_ptr<Zone>> queries_;
  std::uint64_t unfinished_ = 0;
};

}  // namespace frametap::tracy
