// The GPU time of nested ranges: that of the pieces of work between a range's push and its pop.
#pragma once

#include <cstdint>
#include <optional>

#include "wire/notes.h"

namespace frametap::recorder {

inline constexpr std::uint32_t max_range_depth = 64;

/// Everything must be shown to it in the order in which the app issued it.
class RangeSums {
 public:
  /// `issued` also tells a range from others at its depth.
  void push(std::uint32_t depth, wire::Ticks issued) {
    open_[depth] = {issued, busy_, 0, gaps_};
    depth_ = depth + 1;
  }

  void add_piece(wire::Ticks start, wire::Ticks end) {
    for (std::uint32_t depth = depth_; depth > 0 && open_[depth - 1].start == 0; --depth)
      open_[depth - 1].start = start;
    busy_ += end - start;
    last_end_ = end;
  }

  /// Some work was not measured, so no range that is open now has a time.
  void add_gap() { ++gaps_; }

  std::optional<wire::GpuSpan> pop(std::uint32_t depth, wire::Ticks issued, wire::Label label) {
    depth_ = depth;
    const Open& range = open_[depth];
    if (range.issued != issued || range.gaps != gaps_) return std::nullopt;
    if (range.start == 0) return wire::GpuSpan{label, issued, issued, 0};
    return wire::GpuSpan{label, range.start, last_end_, busy_ - range.busy_before};
  }

 private:
  struct Open {
    wire::Ticks issued;
    wire::Ticks busy_before;
    wire::Ticks start;  ///< 0 until it has work.
    std::uint64_t gaps;
  };

  Open open_[max_range_depth];
  std::uint32_t depth_ = 0;
  wire::Ticks busy_ = 0;
  wire::Ticks last_end_ = 0;
  std::uint64_t gaps_ = 0;
};

}  // namespace frametap::recorder
