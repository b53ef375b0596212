#include "analysis/analysis.h"

namespace frametap {

Analysis::Analysis(const CaptureReader& source, const Filter& chosen, unsigned folds)
    : reader(source), capture(source.capture()), filter(chosen), selection(capture, chosen) {
  if ((folds & needs::frame_calls) != 0) {
    // A filter chooses frames, and each keeps all of its calls.
    frame_calls.emplace(capture);
    const BatchSource next = reader.spans();
    for (SpanBatch batch; next(batch);) frame_calls->add(batch);
  }
  if ((folds & (needs::durations | needs::waits)) == 0) return;
  std::optional<DurationFold> duration_fold;
  if ((folds & needs::durations) != 0) duration_fold.emplace(capture.names.size());

  const auto pass = [this] { return selection.apply(reader.spans()); };
  const BatchSource next = pass();
  for (SpanBatch batch; next(batch);) {
    if (duration_fold) duration_fold->add(batch);
    if ((folds & needs::waits) != 0) add_waits(batch, waits);
  }
  if (duration_fold) durations = std::move(*duration_fold).finish(pass);
}

}  // namespace frametap
