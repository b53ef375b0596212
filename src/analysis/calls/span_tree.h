// How all the spans of a thread lie in each other, whatever their kind.
#pragma once

#include <functional>
#include <span>

#include "model/spans.h"

namespace frametap::inline analysis {

struct PlacedSpan {
  Span span;
  NameId inside = no_name;  ///< As it was stored.
  NameId parent = no_name;
  std::int32_t depth = 0;
  Nanoseconds self{};  ///< Its time outside the spans whose parent it is.
};

/// Gives every span but the wake-ups, some at a time and in no particular order. A span that overlaps the end of
/// another is not inside that. NVTX's start/end ranges and marks hold nothing, and are in nothing.
void for_each_placed_span(const CaptureReader& reader, const std::function<bool(ThreadId)>& is_wanted,
                          const std::function<void(std::span<const PlacedSpan>)>& visit);

}  // namespace frametap::inline analysis
