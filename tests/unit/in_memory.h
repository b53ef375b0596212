// Spans held in memory, as input for the code under test.
#pragma once

#include <vector>

#include "model/spans.h"

namespace frametap {

inline BatchSource source_of(std::vector<SpanBatch> batches) {
  return [batches = std::move(batches), next = std::size_t{0}](SpanBatch& batch) mutable {
    if (next == batches.size()) return false;
    batch = batches[next++];
    return true;
  };
}

}  // namespace frametap
