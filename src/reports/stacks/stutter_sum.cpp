// stutter_sum: the slow frames, added up by what made them slow.
#include <algorithm>

#include "reports/frames/frame_slow.h"
#include "reports/report.h"
#include "reports/stacks/sampling_notes.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

struct Stutter {
  std::uint64_t frames = 0;
  Nanoseconds lost{};
  Row rest;
};

Table make_stutter_sum(const Analysis& analysis) {
  std::vector<Stutter> all;
  std::map<std::pair<std::string, std::optional<FunctionId>>, std::size_t> places;
  // The first of each kind is its slowest.
  for (SlowFrames frames(analysis); const std::optional<SlowFrame> slow = frames.next();) {
    const std::optional<FunctionId> function = slow->blame ? std::optional(slow->blame->frame.function) : std::nullopt;
    const auto [place, is_new] = places.try_emplace({slow->cause, function}, all.size());
    if (is_new)
      all.push_back({.rest = {if_known(slow->cause), function ? Cell(analysis.stacks()[*function].name) : Cell(),
                              analysis.capture.streams[slow->frame.stream].frame_at(slow->frame.index),
                              function ? if_known(analysis.stacks().location_of(slow->blame->frame)) : Cell()}});
    ++all[place->second].frames;
    all[place->second].lost += slow->time - analysis.study->of(slow->frame.stream).sample.median;
  }
  std::ranges::stable_sort(all, std::greater(), &Stutter::lost);
  std::vector<Row> rows;
  for (const auto& [frames, lost, rest] : all) {
    Row& row = rows.emplace_back(Row{to_cell(frames), to_cell(lost)});
    row.insert(row.end(), rest.begin(), rest.end());
  }
  return {.columns = {{"Frames", Quantity::count},
                      {"Time Lost", Quantity::time},
                      {"Cause", Quantity::text},
                      {"Function", Quantity::text},
                      {"Worst Frame", Quantity::id},
                      {"Location", Quantity::text}},
          .next_row = rows_from(std::move(rows)),
          .unit = in_milliseconds,
          .notes = {why_no_function(analysis)}};
}

}  // namespace

extern const Report stutter_sum{
    "stutter_sum",
    "Stutter by Cause",
    Report::Kind::summary,
    needs::causes,
    make_stutter_sum,
    why_no_slow_frames,
    "A row for each cause and function that the rows of frame_slow have, those that cost most first.\n"
    "Time Lost is the sum of their frames' time over the median. Location is that of the worst frame."};

}  // namespace frametap::inline reports
