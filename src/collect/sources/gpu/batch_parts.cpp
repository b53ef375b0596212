#include "collect/sources/gpu/batch_parts.h"

#include <algorithm>
#include <span>

namespace frametap::inline collect {
namespace {

bool have_one_target(const GpuDraws& a, const GpuDraws& b) {
  return a.target == b.target && a.size == b.size && a.format == b.format;
}

/// Parts that no timestamp separates become one.
std::vector<BatchPart> join_untimed(const std::vector<BatchPart>& parts, CaptureBuilder& builder) {
  std::vector<BatchPart> joined;
  for (const BatchPart& part : parts) {
    if (part.start || joined.empty()) {
      joined.push_back(part);
      continue;
    }
    GpuDraws& row = joined.back().row;
    joined.back().end = part.end;
    row.draws = static_cast<std::int32_t>(std::min<std::int64_t>(std::int64_t{row.draws} + part.row.draws, INT32_MAX));
    if (row.shader != part.row.shader) row.shader = builder.object_name("(not timed apart)");
    if (have_one_target(row, part.row)) continue;
    row.target = builder.object_name("(not timed apart)");
    row.size = row.format = no_name;
  }
  return joined;
}

/// Scales their busy times to this sum.
void scale_to(std::span<BatchPart> parts, Nanoseconds sum) {
  Nanoseconds all{};
  for (const BatchPart& part : parts) all += part.row.busy;
  Nanoseconds so_far{}, given{};
  for (BatchPart& part : parts) {
    const Nanoseconds reached = in_proportion(sum, so_far += part.row.busy, all);
    part.row.busy = reached - std::exchange(given, reached);
  }
}

/// A driver that draws tile by tile finishes one render target before it starts the next, so the last timestamp on each
/// target is true. So is that of a part which was drawn alone. The others tell only how the last tile's time was
/// divided.
void spread_over_tiles(std::span<BatchPart> parts, Nanoseconds free_since, const TimeAtWork& at_work) {
  for (std::size_t first = 0, next = 0; first < parts.size(); first = next) {
    next = first + 1;
    while (next < parts.size() && !parts[first].is_alone && have_one_target(parts[first].row, parts[next].row)) ++next;
    const BatchPart& last = parts[next - 1];
    const Nanoseconds since_ready = last.end - std::max(free_since, last.ready.value_or(free_since));
    scale_to(parts.subspan(first, next - first), std::max({since_ready, at_work(free_since, last.end), Nanoseconds{}}));
    free_since = std::max(free_since, last.end);
  }
}

}  // namespace

std::vector<GpuDraws> divide_batch(const GpuWork& batch, Nanoseconds free_since, std::vector<BatchPart> parts,
                                   const TimeAtWork& at_work, CaptureBuilder& builder) {
  parts = join_untimed(parts, builder);
  if (parts.empty()) parts.emplace_back();
  for (BatchPart& part : parts) {
    part.row.start = std::clamp(part.start.value_or(batch.start), batch.start, batch.end);
    part.row.busy = std::clamp(part.end, part.row.start, batch.end) - part.row.start;
  }
  const bool is_tiled = parts.front().ready.has_value();
  if (is_tiled) {
    for (BatchPart& part : parts) part.row.busy += Nanoseconds(1);
    spread_over_tiles(parts, free_since, at_work);
  }
  scale_to(parts, batch.busy);

  std::vector<GpuDraws> rows;
  Nanoseconds reached = batch.end - batch.busy;
  for (BatchPart& part : parts) {
    GpuDraws& row = rows.emplace_back(part.row);
    row.thread = batch.thread;
    row.issued = batch.issued;
    row.queue = batch.queue;
    if (is_tiled) row.start = std::exchange(reached, reached + row.busy);
  }
  return rows;
}

}  // namespace frametap::inline collect
