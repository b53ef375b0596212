#include "collect/sources/libraries/launches.h"

#include <algorithm>
#include <utility>

namespace frametap::inline collect {
namespace {

constexpr std::size_t most_launches = 1 << 18;
/// A graph's work comes in many records, so its launch is still needed after the first.
constexpr Nanoseconds answered_stay_for = std::chrono::seconds(1);

}  // namespace

void Launches::grow() {
  for (const Launch& launch : std::exchange(places_, std::vector<Launch>(places_.size() * 4))) {
    if (launch.span.name != no_name) place_of(launch.correlation) = launch;
  }
}

std::optional<Launches::Launch> Launches::add(const Launch& launch) {
  const auto is_needed = [&](const Launch& old) {
    return old.span.name != no_name && old.correlation != launch.correlation &&
           ((old.gives_work && !old.is_answered) || launch.span.start - old.span.start < answered_stay_for);
  };
  while (places_.size() < most_launches && is_needed(place_of(launch.correlation))) grow();
  Launch& place = place_of(launch.correlation);
  if (place.gives_work && !launch.gives_work && is_needed(place)) return std::nullopt;
  const Launch old = std::exchange(place, launch);
  return old.gives_work && !old.is_answered ? std::optional(old) : std::nullopt;
}

std::vector<Launches::Launch> Launches::unanswered() const {
  std::vector<Launch> found;
  std::ranges::copy_if(places_, std::back_inserter(found),
                       [](const Launch& each) { return each.gives_work && !each.is_answered; });
  return found;
}

}  // namespace frametap::inline collect
