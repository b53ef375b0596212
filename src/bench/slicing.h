// Whether an app can be stopped and continued many times a second without changing what its frames take.
#pragma once

#include "model/spans.h"

namespace frametap::inline bench {

struct Slicing {
  std::string obstacle;  ///< A clause. It is empty if slices are sound.
  Nanoseconds slice{};
};

/// Takes a run that was made with or without slices.
Slicing consider_slices(const CaptureReader& reader);

}  // namespace frametap::inline bench
