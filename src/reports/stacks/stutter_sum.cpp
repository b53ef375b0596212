// stutter_sum: the slow frames, added up by what made them slow.
#include <algorithm>

#include "reports/frames/frame_slow.h"
#include "reports/report.h"
#include "reports/stacks/sampling_notes.h"
#include "reports/stacks/stutter_sum.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Table make_stutter_sum(const Analysis& analysis) {
  std::vector<Row> rows;
  for (const auto& [worst, frames, lost, each] : find_stutters(analysis)) {
    const std::optional<Blame>& blame = worst.blame;
    rows.push_back({to_cell(frames), to_cell(lost), if_known(worst.cause),
                    blame ? Cell(analysis.stacks()[blame->frame.function].name) : Cell(), if_known(worst.object),
                    analysis.capture.streams[worst.frame.stream].frame_at(worst.frame.index),
                    blame ? if_known(analysis.stacks().location_of(blame->frame)) : Cell()});
  }
  return {.columns = stutter_columns(),
          .next_row = rows_from(std::move(rows)),
          .unit = in_milliseconds,
          .notes = {why_no_function(analysis),
                    "Object is n/a unless the cause is a wait or a call on one file, shader or texture."}};
}

}  // namespace

std::vector<Column> stutter_columns() {
  return {{"Frames", Quantity::count},
          {"Time Lost", Quantity::time},
          {"Cause", Quantity::text},
          {"Function", Quantity::text},
          {"Object", Quantity::text, Column::Overflow::cut_at_start},
          {"Worst Frame", Quantity::id},
          {"Location", Quantity::text}};
}

std::vector<Stutter> find_stutters(const Analysis& analysis, std::size_t most_frames) {
  std::vector<Stutter> all;
  std::map<std::pair<std::string, std::optional<FunctionId>>, std::size_t> places;
  SlowFrames frames(analysis);
  // The first of each kind is its slowest.
  for (std::optional<SlowFrame> slow; most_frames-- > 0 && (slow = frames.next()) && !slow->is_loading;) {
    const std::optional<FunctionId> function = slow->blame ? std::optional(slow->blame->frame.function) : std::nullopt;
    const auto [place, is_new] = places.try_emplace({slow->cause, function}, all.size());
    if (is_new) all.push_back({*slow});
    Stutter& its = all[place->second];
    const Nanoseconds lost = slow->time - analysis.study->of(slow->frame.stream).sample.median;
    ++its.frames, its.lost += lost;
    its.each.push_back({slow->begin(analysis.capture), slow->time, lost});
  }
  std::ranges::stable_sort(all, std::greater(), &Stutter::lost);
  return all;
}

extern const Report stutter_sum{
    "stutter_sum",
    "Stutter by Cause",
    Report::Kind::summary,
    needs::causes,
    make_stutter_sum,
    why_no_slow_frames,
    "A row for each cause and function that the rows of frame_slow have, those that cost most first.\n"
    "Time Lost is the sum of their frames' time over the median. Object and Location are those of the worst frame.\n"
    "The frames of the app's start-up are left out.\n"
    "Over several captures, Capture is the one with the worst frame, and Captures counts those that have the cause."};

}  // namespace frametap::inline reports
