// The CPU time and the GPU time of every frame.
#pragma once

#include <map>
#include <optional>
#include <variant>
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

  /// How long the GPU was at the work that was issued in the frame. Work on the queues of one GPU counts once where it
  /// overlaps. Of several GPUs, it is the busiest.
  [[nodiscard]] std::optional<Nanoseconds> gpu(StreamId stream, std::size_t index) const {
    return measured(streams_[stream].gpu, index);
  }
  /// The part of that in which no idle time can hide.
  [[nodiscard]] std::optional<Nanoseconds> gpu_certain(StreamId stream, std::size_t index) const {
    const std::optional<Nanoseconds> time = gpu(stream, index);
    return time ? std::optional(std::max(Nanoseconds{}, *time - gpu_doubt(stream, index))) : std::nullopt;
  }
  /// Whether much of the GPU time may have been idle time.
  [[nodiscard]] bool gpu_is_estimate(StreamId stream, std::size_t index) const {
    const std::optional<Nanoseconds> time = gpu(stream, index);
    return time && is_wide_doubt(gpu_doubt(stream, index), *time);
  }

  /// The queues that have work in the stream, if there are several.
  [[nodiscard]] std::vector<QueueId> several_queues(StreamId stream) const;
  /// For one of those. Nothing before its first work and after its last.
  [[nodiscard]] std::optional<Nanoseconds> gpu(StreamId stream, std::size_t index, QueueId queue) const {
    const GroupCosts& costs = streams_[stream].groups.at(queue);
    return index >= costs.first ? measured(costs.gpu, index - costs.first) : std::nullopt;
  }

 private:
  /// One queue, or all the queues of a GPU that has several.
  using Group = std::variant<QueueId, GpuId>;

  /// From the first frame with work in the group to the last.
  struct GroupCosts {
    std::size_t first = 0;
    CompactTimes gpu;
    CompactTimes doubt;

    /// Makes room for the frame, and returns its index here.
    std::size_t reach(std::size_t index, std::size_t frames);
  };

  /// Each list is by the frame's index, or empty.
  struct Costs {
    CompactTimes cpu;
    CompactTimes gpu;
    CompactTimes gpu_doubt;
    CompactTimes for_producer;
    std::map<Group, GroupCosts> groups;

    void take_busiest(std::size_t frames);
  };

  [[nodiscard]] Nanoseconds gpu_doubt(StreamId stream, std::size_t index) const {
    return measured(streams_[stream].gpu_doubt, index).value_or(Nanoseconds{});
  }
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
