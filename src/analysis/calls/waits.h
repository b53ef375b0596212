// Adds up the OS calls made inside each call of a higher layer.
#pragma once

#include <map>
#include <utility>

#include "analysis/calls/moments.h"
#include "model/spans.h"

namespace frametap::inline analysis {

/// By graphics call, then OS call.
using Waits = std::map<std::pair<NameId, NameId>, Moments>;

inline void add_waits(const SpanBatch& batch, Waits& waits) {
  for (std::size_t row = 0; row < batch.size(); ++row) {
    if (batch.inside[row] != no_name) [[unlikely]] {
      waits[{batch.inside[row], batch.names[row]}].add(batch.durations[row]);
    }
  }
}

}  // namespace frametap::inline analysis
