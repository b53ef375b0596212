#include "analysis/gpu/draw_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace frametap::inline analysis {
namespace {

/// By name, size and format.
using SumsByNames = std::map<std::array<NameId, 3>, DrawSum>;

/// Several ids may have one text.
std::vector<DrawSum> heaviest_first(const SumsByNames& by_ids, const Capture& capture, const Selection& selection) {
  const auto text = [&](NameId id) { return id == no_name ? "" : capture.names[id].text; };
  std::map<std::array<std::string, 3>, DrawSum> by_text;
  for (const auto& [ids, part] : by_ids) {
    DrawSum named{text(ids[0]), text(ids[1]), text(ids[2])};
    DrawSum& sum = by_text.try_emplace({named.name, named.size, named.format}, named).first->second;
    sum.busy += part.busy;
    sum.draws += part.draws;
    sum.is_matched = ids[0] != no_name && selection.keeps(ids[0]);
  }
  std::vector<DrawSum> sums;
  sums.reserve(by_text.size());
  for (auto& [texts, sum] : by_text) sums.push_back(std::move(sum));
  std::ranges::stable_sort(sums, std::greater(), &DrawSum::busy);
  return sums;
}

/// What frametap could not name is in brackets.
bool has_own_name(const DrawSum& sum) { return !sum.name.empty() && !sum.name.starts_with('('); }

std::string words_for_target(const DrawSum& target) {
  if (target.size.empty())
    return target.name == "default framebuffer" ? "the default framebuffer" : "the target " + target.name;
  if (target.name == "swapchain") return fmt::format("the {} swapchain", target.size);
  // Only depth formats start so, in both APIs.
  const bool is_depth = (target.format.starts_with('D') || target.format.starts_with("X8_D")) &&
                        target.format.find('+') == std::string::npos;
  const bool is_numbered = target.name.starts_with("framebuffer ") || target.name.starts_with("image ");
  return fmt::format("the {} {} target{}", target.size, is_depth ? "depth" : "colour",
                     is_numbered ? "" : " " + target.name);
}

}  // namespace

DrawSums sum_draws(const CaptureReader& reader, const Selection& selection) {
  DrawSums sums;
  SumsByNames shaders, targets;
  for_each_row<GpuDraws>(reader, [&](const GpuDraws& row) {
    if (!selection.keeps(row)) return;
    for (DrawSum* sum : {&shaders[{row.shader, no_name, no_name}], &targets[{row.target, row.size, row.format}]}) {
      sum->busy += row.busy;
      sum->draws += row.draws;
    }
    sums.total += row.busy;
    sums.apis.insert(row.queue == opengl_queue ? Api::opengl : Api::vulkan);
  });
  const Capture& capture = reader.capture();
  sums.shaders = heaviest_first(shaders, capture, selection);
  sums.targets = heaviest_first(targets, capture, selection);
  return sums;
}

std::optional<HeaviestDraws> heaviest_draws(const CaptureReader& reader, const Selection& selection) {
  const DrawSums sums = sum_draws(reader, selection);
  if (sums.total <= Nanoseconds{}) return std::nullopt;
  const auto share = [&](const DrawSum& sum) { return to_seconds(sum.busy) / to_seconds(sums.total); };
  const bool is_on_tiling_gpu = std::ranges::any_of(sums.apis, [&](Api api) {
    const std::string& caveat = reader.capture().run.timing_of(api).caveat;
    return !caveat.empty() && !caveat.starts_with("llvmpipe");
  });
  HeaviestDraws heaviest;
  if (const DrawSum& target = sums.targets.front(); has_own_name(target))
    heaviest.target = {words_for_target(target), share(target)};
  if (const DrawSum& shader = sums.shaders.front(); has_own_name(shader) && !is_on_tiling_gpu)
    heaviest.shader = {"the shader " + shader.name, share(shader)};
  return heaviest;
}

}  // namespace frametap::inline analysis
