// The source that looks for stopped processes, and writes their stops.
#pragma once

#include "collect/source.h"

namespace frametap::inline collect {

class StopLog final : public Source {
 public:
  explicit StopLog(Target& target) : target_(target) {}

  void look_ahead(Nanoseconds now) override { target_.stops.look(now); }
  void flush() override { write(false); }
  void finish() override { write(true); }

 private:
  void write(bool is_last) {
    constexpr std::size_t most_kept = 500;  // The diagnostic counts them all.
    for (const Stop& stop : target_.stops.take_ended(is_last)) {
      if (stop.between(target_.window.begin(), target_.window.end()) == Nanoseconds{}) continue;
      target_.findings.add(diagnostics::app_stopped);
      if (target_.run.stops.size() < most_kept) target_.run.stops.push_back(stop);
    }
  }

  Target& target_;
};

}  // namespace frametap::inline collect
