// The CPU time and the GPU time of every frame.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/frames/frame_map.h"
#include "analysis/frames/spins.h"
#include "analysis/selection.h"

namespace frametap::inline analysis {

/// Whether so much of a GPU time may have been idle that it is only an estimate.
inline bool is_wide_doubt(Nanoseconds doubt, Nanoseconds time) {
  return doubt > time / 4 && doubt > std::chrono::microseconds(200);
}

class FrameCosts {
 public:
  /// Only the selection's devices matter.
  FrameCosts(const CaptureReader& reader, const Selection& selection);

  /// How long the presenting thread ran, outside the call that ends the frame, and other than to wait.
  [[nodiscard]] std::optional<Nanoseconds> cpu(StreamId stream, std::size_t index) const {
    return measured(streams_[stream].cpu, index);
  }
  /// How long that thread waited for a camera, or for another stream's producer.
  [[nodiscard]] Nanoseconds for_producer(StreamId stream, std::size_t index) const {
    return measured(streams_[stream].for_producer, index).value_or(Nanoseconds{});
  }
  /// The stretch, with all the spinning that is known of.
  [[nodiscard]] StateSpan with_spins(StateSpan span) const {
    for (const Spins& spins : spins_) span = spins.applied_to(span);
    return Spins::with_producer_judged(span);
  }

  /// How long the GPU was at the work that was issued in the frame. Of several devices, it is the busiest.
  [[nodiscard]] std::optional<Nanoseconds> gpu(StreamId stream, std::size_t index) const {
    return measured(streams_[stream].gpu, index);
  }
  /// The part of that in which no idle time can hide.
  [[nodiscard]] std::optional<Nanoseconds> gpu_certain(StreamId stream, std::size_t index) const {
    const std::optional<Nanoseconds> time = gpu(stream, index);
    return time ? std::optional(std::max(Nanoseconds{}, *time - streams_[stream].gpu_doubt[index])) : std::nullopt;
  }
  /// Whether much of the GPU time may have been idle time.
  [[nodiscard]] bool gpu_is_estimate(StreamId stream, std::size_t index) const {
    const std::optional<Nanoseconds> time = gpu(stream, index);
    return time && is_wide_doubt(streams_[stream].gpu_doubt[index], *time);
  }

  /// The devices that have work in the stream, if there are several.
  [[nodiscard]] std::vector<DeviceId> several_devices(StreamId stream) const;
  /// For one of those. Nothing before its first work and after its last.
  [[nodiscard]] std::optional<Nanoseconds> gpu(StreamId stream, std::size_t index, DeviceId device) const {
    const DeviceCosts& costs = streams_[stream].devices.at(device);
    return index >= costs.first ? measured(costs.gpu, index - costs.first) : std::nullopt;
  }

 private:
  /// From the first frame with work on the device to the last.
  struct DeviceCosts {
    std::size_t first = 0;
    std::vector<Nanoseconds> gpu;
    std::vector<Nanoseconds> doubt;

    /// Makes room for the frame, and returns its index.
    std::size_t reach(std::size_t index, std::size_t frames);
  };
  /// Each list is by index, or empty. A negative time is one that was not measured.
  struct Costs {
    std::vector<Nanoseconds> cpu;
    std::vector<Nanoseconds> gpu;
    std::vector<Nanoseconds> gpu_doubt;
    std::vector<Nanoseconds> for_producer;
    std::map<DeviceId, DeviceCosts> devices;

    void take_busiest(std::size_t frames);
  };

  void add_cpu_times(const CaptureReader& reader, const FrameMap& frames);
  void add_gpu_times(const CaptureReader& reader, const Selection& selection, const FrameMap& frames);

  ById<StreamId, Costs> streams_;
  std::vector<Spins> spins_;  ///< One for each way of dividing the run into frames.
};

/// The values that `get(place)` has for the frames of a range.
template <class Get>
std::vector<Nanoseconds> measured_in(FrameRange range, Get get) {
  std::vector<Nanoseconds> values;
  values.reserve(range.size());
  for (std::size_t index = range.first; index < range.last; ++index) {
    if (const std::optional<Nanoseconds> value = get(index)) values.push_back(*value);
  }
  return values;
}

}  // namespace frametap::inline analysis
