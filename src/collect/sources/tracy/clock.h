// Puts the ticks of a Tracy client on this machine on the capture's timeline.
#pragma once

#include "collect/target.h"
#include "import/tracy/events.h"

namespace frametap::inline collect {

class TracyClock {
 public:
  explicit TracyClock(const Target& target) : target_(target) {}

  /// A client does not say which clock it reads. It is the one by which it started between the launch and `listened`.
  /// The result refers to this object.
  std::optional<tracy::Clock> identify(const tracy::Welcome& welcome, Nanoseconds listened);
  /// Keeps it in step.
  void update();

 private:
  const Target& target_;
  wire::Ticks (*read_)() = nullptr;
  std::optional<TickScale> scale_;
};

}  // namespace frametap::inline collect
