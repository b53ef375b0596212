// The GPU time of each shader and of each render target, from a recording with --gpu shaders.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/selection.h"

namespace frametap::inline analysis {

struct DrawSum {
  std::string name;          ///< Empty for the work that has no shader, or no target.
  std::string size, format;  ///< Of a target. Both are empty if they are not known.
  Nanoseconds busy{};
  std::uint64_t draws = 0;
  bool is_matched = false;  ///< By the selection's pattern for names.
};

struct DrawSums {
  std::vector<DrawSum> shaders, targets;  ///< The heaviest first. Each list adds up to `total`.
  Nanoseconds total{};
  std::set<Api> apis;
};

DrawSums sum_draws(const CaptureReader& reader, const Selection& selection);

struct HeavyDraws {
  std::string words;  ///< Such as "the 2048 x 2048 depth target" or "the shader water".
  double share;       ///< Of the selected GPU time, from 0 to 1.
};

struct HeaviestDraws {
  /// Each is missing if the heaviest work has none that could be named. The shader is also missing on a tiling GPU,
  /// whose times within a render pass mean little.
  std::optional<HeavyDraws> target, shader;
};

/// Nothing if the selection has no GPU time by shader.
std::optional<HeaviestDraws> heaviest_draws(const CaptureReader& reader, const Selection& selection);

}  // namespace frametap::inline analysis
