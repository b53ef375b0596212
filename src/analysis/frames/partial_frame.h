// Whether a stream's first frame lacks the work that came before its present.
#pragma once

#include "model/capture.h"
#include "model/diagnostics.h"

namespace frametap::inline analysis {

inline bool is_cut_from_longer_run(const Capture& capture) {
  return capture.progress.begin > Nanoseconds{} &&
         (capture.run.flight || capture.diagnostic(diagnostics::cut_by_filter) != nullptr);
}

}  // namespace frametap::inline analysis
