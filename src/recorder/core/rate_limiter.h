// Keeps something costly to a rate, while letting bursts through.
#pragma once

#include <cstdint>

#include "wire/record.h"

namespace frametap::recorder {

class RateLimiter {
 public:
  /// Grants one every `spacing` on average, and up to `burst` at once.
  bool take(wire::Ticks time, wire::Ticks spacing, std::uint32_t burst) {
    if (paid_until_ < time) paid_until_ = time;
    if (paid_until_ - time >= spacing * burst) return false;
    paid_until_ += spacing;
    return true;
  }

 private:
  wire::Ticks paid_until_ = 0;
};

}  // namespace frametap::recorder
