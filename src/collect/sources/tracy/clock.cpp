#include "collect/sources/tracy/clock.h"

namespace frametap::inline collect {
namespace {

template <clockid_t Id>
wire::Ticks read_system_clock() {
  return wire::read_monotonic([](clockid_t, timespec* time) { return clock_gettime(Id, time); });
}

wire::Ticks read_processors_counter() { return wire::read_counter(); }

}  // namespace

std::optional<tracy::Clock> TracyClock::identify(const tracy::Welcome& welcome, Nanoseconds listened) {
  for (const auto read :
       {read_processors_counter, read_system_clock<CLOCK_MONOTONIC_RAW>, read_system_clock<CLOCK_REALTIME>}) {
    const wire::Ticks ticks = read();
    const auto now = static_cast<double>(target_.now().count());
    const double started =
        now - (static_cast<double>(ticks) - static_cast<double>(welcome.started_tick)) * welcome.tick_length;
    const double slack = 1e8 + now / 1000;
    if (started < -slack || started > static_cast<double>(listened.count()) + slack) continue;
    const TickScale* scale = &target_.scale;
    if (read != read_processors_counter || target_.settings.clock != wire::Clock::counter) {
      read_ = read;
      scale = &scale_.emplace(ClockSample{ticks - static_cast<wire::Ticks>(now / welcome.tick_length), {}},
                              welcome.tick_length);
    }
    return [scale](std::int64_t tick) {
      const auto [piece, last] = scale->piece_for(static_cast<wire::Ticks>(std::max<std::int64_t>(tick, 0)));
      return tracy::ClockLine{static_cast<std::int64_t>(piece.from),
                              static_cast<std::int64_t>(std::min<wire::Ticks>(last, INT64_MAX)), piece.time,
                              static_cast<double>(piece.slope) * 0x1p-32};
    };
  }
  return std::nullopt;
}

void TracyClock::update() {
  if (scale_ && scale_->wants_sample(read_())) scale_->add_sample({read_(), target_.now()});
}

}  // namespace frametap::inline collect
