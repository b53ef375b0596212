// A simulation may step at one rate while its viewer presents at another.
#pragma once

#include <optional>

#include "analysis/selection.h"

namespace frametap::inline analysis {

/// The rates are those of the time in which both went on.
struct TwoRates {
  StreamId steps;
  StreamId presents;
  double steps_per_second;
  double presents_per_second;
};

/// One of the two is the main stream. Nothing if a marker only counts the presented frames another way.
std::optional<TwoRates> two_rates(const Capture& capture, const Selection& selection);

}  // namespace frametap::inline analysis
