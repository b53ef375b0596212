#include "analysis/analysis.h"

namespace frametap {

Analysis::Analysis(const CaptureReader& source, const Filter& chosen, unsigned folds)
    : reader(source), capture(source.capture()), filter(chosen), selection(capture, chosen) {
  if (folds == needs::nothing) return;
  std::optional<DurationFold> duration_fold;
  if ((folds & needs::durations) != 0) duration_fold.emplace(capture.names.size());
  if ((folds & needs::frame_calls) != 0) frame_calls.emplace(capture);

  const auto pass = [this] { return selection.apply(reader.spans()); };
  const BatchSource next = pass();
  for (SpanBatch batch; next(batch);) {
    if (duration_fold) duration_fold->add(batch);
    if ((folds & needs::waits) != 0) add_waits(batch, waits);
    if (frame_calls) frame_calls->add(batch);
  }
  if (duration_fold) durations = std::move(*duration_fold).finish(pass);
}

}  // namespace frametap
