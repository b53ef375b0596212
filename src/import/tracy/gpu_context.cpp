#include "import/tracy/gpu_context.h"

#include <bit>
#include <utility>

#include "import/tracy/terms.h"

namespace frametap::tracy {
namespace {

/// Also for NaN.
std::int64_t whole(double value) { return value > -0x1p62 && value < 0x1p62 ? static_cast<std::int64_t>(value) : 0; }

std::int64_t minus(std::int64_t a, std::int64_t b) { return plus(plus(a, ~b), 1); }

}  // namespace

std::int64_t GpuContext::in_nanoseconds(std::int64_t ticks) const {
  return period_ == 1 ? ticks : whole(period_ * static_cast<double>(ticks));
}

void GpuContext::synchronize(std::int64_t ticks, Nanoseconds time) {
  gpu_origin_ = in_nanoseconds(ticks);
  origin_ = time;
  last_ticks_ = wrapped_ = wrap_ = 0;
}

void GpuContext::calibrate(std::int64_t ticks, Nanoseconds time, std::int64_t elapsed) {
  const std::int64_t passed = minus(in_nanoseconds(ticks), gpu_origin_);
  if (!is_calibrated_ || passed == 0) return;
  rate_ = static_cast<double>(elapsed) / static_cast<double>(passed);
  gpu_origin_ = in_nanoseconds(ticks);
  origin_ = time;
}

void GpuContext::begin(std::uint32_t tid, std::uint16_t query, const GpuWork& work) {
  auto& open = open_[owner_ != 0 ? owner_ : tid];
  if (open.size() == deepest) throw Damaged{};
  open.push_back(queries_[query] = std::make_shared<Zone>(Zone{work, open.empty()}));
  open.back()->work.queue = device_;
  ++unfinished_;
}

void GpuContext::end(std::uint32_t tid, std::uint16_t query) {
  auto& open = open_[owner_ != 0 ? owner_ : tid];
  if (open.empty()) return;
  queries_[query] = open.back();
  open.pop_back();
}

Nanoseconds GpuContext::answer(std::uint16_t query, std::int64_t ticks) {
  // A counter with few bits wraps at the power of two above the last reading.
  if (last_ticks_ > 0 && ticks < last_ticks_ - (std::int64_t{1} << 31)) {
    if (wrap_ == 0)
      wrap_ = static_cast<std::int64_t>(std::uint64_t{1} << std::bit_width(static_cast<std::uint64_t>(last_ticks_)));
    wrapped_ = plus(wrapped_, wrap_);
  }
  last_ticks_ = ticks;
  const std::int64_t time =
      origin_.count() + whole(static_cast<double>(minus(in_nanoseconds(plus(ticks, wrapped_)), gpu_origin_)) * rate_);
  const auto entry = queries_.extract(query);
  if (!entry || !is_time(time)) return {};
  Zone& zone = *entry.mapped();
  (std::exchange(zone.has_start, true) ? zone.work.end : zone.work.start) = Nanoseconds(time);
  if (zone.work.end > Nanoseconds{} && zone.work.end >= zone.work.start)
    add_gpu_zone(sink_, zone.work, zone.is_outermost), --unfinished_;
  return Nanoseconds(time);
}

}  // namespace frametap::tracy
