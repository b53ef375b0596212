#include "recorder/vulkan/queue_clock.h"

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"
#include "recorder/gpu/plausibility.h"

namespace frametap::recorder::vulkan {

using wire::GpuOutcome;

QueueClock::QueueClock(const Device& device, const Family& family)
    : device_(device),
      clock_(family.timestamp_bits, recording.settings.ticks_per_ns, device.timestamp_period),
      can_read_(device.read_clock != nullptr) {}

void QueueClock::calibrate() {
  if (!can_read_ || !clock_.wants_calibration(now())) return;
  // The CPU's side is read here, since the recording may run on the processor's counter, which no driver knows of.
  const VkCalibratedTimestampInfoEXT domain{VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, nullptr,
                                            VK_TIME_DOMAIN_DEVICE_EXT};
  // A reading is slow if it had to set things up, or if the thread lost the CPU. Another is then likely to be better.
  const auto quick = static_cast<wire::Ticks>(20e3 * recording.settings.ticks_per_ns);
  for (int tries = 3; tries > 0; --tries) {
    std::uint64_t gpu = 0;
    std::uint64_t deviation = 0;
    const wire::Ticks before = now();
    if (device_.read_clock(device_.handle, 1, &domain, &gpu, &deviation) != VK_SUCCESS) return;
    const wire::Ticks after = now();
    if (tries > 1 && after - before > quick) continue;
    if (!clock_.calibrate(before, gpu, after)) jumped_at_ = after;
    return;
  }
}

/// In a multiview pass, a driver gives either one time and then zeros, or a time for each view. It may draw the views
/// together, or run the whole pass for each in turn.
std::int64_t QueueClock::time_in_views(const Bracket& bracket, const Step& from, const Step& to,
                                       std::uint64_t origin) const {
  std::int64_t total = 0;
  std::int64_t reached = 0;
  for (std::uint32_t view = 0; view < to.views; ++view) {
    const std::uint64_t start = bracket.result(from.index + view).value_or(0);
    const std::uint64_t end = bracket.result(to.index + view).value_or(0);
    if (view > 0 && (start == 0 || end == 0)) break;
    const std::int64_t begins = std::max(reached, clock_.ticks_between(origin, start));
    reached = std::max(begins, clock_.ticks_between(origin, end));
    total += reached - begins;
  }
  return total;
}

void QueueClock::place_stamps(Batch& batch, std::uint64_t origin, Interval whole) const {
  const auto length = static_cast<std::int64_t>(whole.end - whole.start);
  const Step* previous = nullptr;
  std::int64_t reached = 0;
  for (Step& step : batch.steps) {
    if (step.kind != Step::Kind::stamp) continue;
    const std::optional<std::uint64_t> value = batch.bracket->result(step.index);
    std::int64_t offset = clock_.ticks_between(origin, value.value_or(origin));
    // One that is far outside its batch is another submission's.
    if (!value || offset < -tolerance() || offset > length + tolerance()) {
      step.time = 0;
      previous = nullptr;
      continue;
    }
    if (step.follows_in_subpass && previous != nullptr && previous->views == step.views)
      offset = reached + time_in_views(*batch.bracket, *previous, step, origin);
    reached = std::clamp(offset, reached, length);
    step.time = whole.start + static_cast<wire::Ticks>(reached);
    previous = &step;
  }
}

QueueClock::Interval QueueClock::place(Batch& batch) {
  const std::optional<std::uint64_t> start = batch.bracket->result(Bracket::start);
  const std::optional<std::uint64_t> end = batch.bracket->result(Bracket::end);
  if (batch.issued < jumped_at_) return batch.outcome = GpuOutcome::disjoint, Interval{};
  if (!start || !end || (*start == 0 && *end == 0)) return batch.outcome = GpuOutcome::implausible, Interval{};

  const wire::Ticks time = now();
  if (!can_read_ || !clock_.is_set()) {
    if (!std::exchange(has_told_of_roughness_, true)) store_text(wire::Topic::rough_gpu_clock, {});
    clock_.keep_between(batch.issued, *start, *end, time);
  }
  wire::Ticks origin = clock_.to_ticks(*start, batch.issued + (time - batch.issued) / 2);
  // A new reading moves the clock a little, which must not make a batch overlap the one before it.
  if (origin < last_end_ && clock_.ticks_between(last_end_on_gpu_, *start) >= 0) origin = last_end_;
  const std::int64_t length = clock_.ticks_between(*start, *end);
  const Interval whole{origin, origin + static_cast<wire::Ticks>(std::max<std::int64_t>(length, 0))};
  if (length > -tolerance() && is_possible(batch.issued, whole.start, whole.end, time)) {
    implausible_in_a_row_ = 0;
    last_end_ = whole.end;
    last_end_on_gpu_ = *end;
    place_stamps(batch, *start, whole);
    return whole;
  }

  // Either the clock has jumped, or queries and readings are not on the same clock.
  clock_.forget();
  last_end_ = 0;
  can_read_ = can_read_ && ++implausible_in_a_row_ < implausible_until_distrust;
  calibrate();
  batch.outcome = GpuOutcome::implausible;
  return {};
}

}  // namespace frametap::recorder::vulkan
