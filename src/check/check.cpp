#include "check/check.h"

#include <numeric>

namespace frametap::inline check {

Answer conclude(bool is_right, std::string expected, std::string measured, bool is_excused) {
  if (!is_right && is_excused) return Answer::busy();
  return {is_right ? Answer::Kind::ok : Answer::Kind::wrong, std::move(expected), std::move(measured)};
}

std::string Evidence::why_untimed() const {
  for (const Diagnostic& diagnostic : analysis.capture.diagnostics) {
    if (diagnostic.code.starts_with("cupti_") && diagnostic.kind == Diagnostic::Kind::gap) return diagnostic.name;
  }
  const bool is_untimed = !subject.has_timestamps || !analysis.capture.run.timing_of(subject.api).obstacle.empty();
  return is_untimed ? "the driver has no timestamps" : "";
}

double Evidence::duration() const { return std::accumulate(seen.frame_times.begin(), seen.frame_times.end(), 0.0); }

}  // namespace frametap::inline check
