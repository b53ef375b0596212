// vsync_sum: how each stream's frames reached its display.
#include <set>

#include "reports/frames/caveats.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Cell pacing_of(const StreamStudy& study) {
  if (study.pacing.kind == Pacing::Kind::unknown) return {};
  if (study.pacing.kind == Pacing::Kind::unpaced) return "unpaced";
  return study.verdict == Verdict::vsync ? "vsync" : "app";
}

Table make_vsync_sum(const Analysis& analysis) {
  Table table{.columns = {{"Stream", Quantity::text},
                          {"Source", Quantity::text},
                          {"Refresh (Hz)", Quantity::count},
                          {"Swap Interval", Quantity::count},
                          {"Frames", Quantity::count},
                          {"Missed Vsyncs", Quantity::count},
                          {"Pacing", Quantity::text}}};
  std::vector<Row> rows;
  std::set<std::string> notes;
  for (const StreamId id : analysis.capture.streams.ids()) {
    const FrameStream& stream = analysis.capture.streams[id];
    const StreamStudy& study = analysis.study->of(id);
    if (study.range.size() == 0 || stream.display.kind != Display::Kind::window) continue;
    const Pacing& pacing = study.pacing;
    rows.push_back({stream.name, has_inferred_times(stream) ? "inferred" : stream.display.source,
                    pacing.period ? Cell(Decimal{1 / to_seconds(*pacing.period), 2}) : Cell(), pacing.interval,
                    to_cell(study.range.size()), study.missed_vsyncs ? to_cell(*study.missed_vsyncs) : Cell(),
                    pacing_of(study)});
    if (!pacing.period)
      notes.insert("Refresh is n/a where the display gives none. It is never taken from the app's own pace.");
    if (!study.missed_vsyncs)
      notes.insert("Missed Vsyncs is n/a where the display is unpaced, or there is no refresh rate or no frame time.");
    if (pacing.kind == Pacing::Kind::unknown)
      notes.insert("Pacing is n/a where neither the display nor the frames show it.");
    for (std::string& caveat : display_caveats(analysis, id)) table.caveats.push_back(std::move(caveat));
  }
  table.next_row = rows_from(std::move(rows));
  table.notes.assign(notes.begin(), notes.end());
  return table;
}

std::string why_no_displays(const Analysis& analysis) {
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id || analysis.study->of(*id).range.size() == 0) return why_no_frames(analysis);
  return "no vsyncs in " + analysis.capture.path +
         ": none of its frames is known to go to a window. A pbuffer, a headless surface and a frame marker have no "
         "display.";
}

}  // namespace

extern const Report vsync_sum{"vsync_sum",
                              "Vsync Summary",
                              Report::Kind::summary,
                              needs::study,
                              make_vsync_sum,
                              why_no_displays,
                              "A row for each window. Source names where the display times came from, or is inferred.\n"
                              "Missed Vsyncs counts the refreshes that showed an old frame where a new one was due.\n"
                              "Pacing is vsync if the display sets the pace, app if the app is slower, and unpaced if "
                              "nothing holds frames back."};

}  // namespace frametap::inline reports
