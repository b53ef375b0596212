// Finds, from their times alone, which ranges lie inside which.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/selection.h"
#include "model/timeline.h"

namespace frametap::inline analysis {

/// Goes through one category's ranges in order of their start. Each thread's nest by themselves, and so do those of
/// each NVTX domain. No filter applies, since a range's children count wherever they are.
class NestedRanges {
 public:
  struct Range {
    Span span;
    std::uint64_t number;  ///< From 1.
  };

  NestedRanges(const CaptureReader& reader, Category category);

  /// The next range, last, after those around it. Null at the end.
  const std::vector<Range>* next();

 private:
  Timeline timeline_;
  ById<NameId, std::uint32_t> domains_;
  std::map<std::pair<ThreadId, std::uint32_t>, std::vector<Range>> paths_;
  std::uint64_t count_ = 0;
};

}  // namespace frametap::inline analysis
