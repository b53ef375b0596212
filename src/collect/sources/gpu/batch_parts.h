// Divides a batch's GPU time among its shaders and render targets, so that the rows add up to the batch exactly.
#pragma once

#include <functional>
#include <vector>

#include "collect/capture_builder.h"

namespace frametap::inline collect {

/// A stretch of a batch's work with one shader and one target. wire::DrawsTimed explains the times.
struct BatchPart {
  GpuDraws row;
  std::optional<Nanoseconds> start;
  Nanoseconds end{};
  std::optional<Nanoseconds> ready;
  bool is_alone = false;
};

/// For how long a software driver's threads were drawing between two times, or 0 if that is not known.
using TimeAtWork = std::function<Nanoseconds(Nanoseconds from, Nanoseconds to)>;

/// The GPU was done with the batch before this one at `free_since`.
std::vector<GpuDraws> divide_batch(const GpuWork& batch, Nanoseconds free_since, std::vector<BatchPart> parts,
                                   const TimeAtWork& at_work, CaptureBuilder& builder);

}  // namespace frametap::inline collect
