#include "analysis/self_time.h"

namespace frametap {

ById<NameId, Nanoseconds> self_times(const CaptureReader& reader, const Selection& selection, Category category) {
  const auto& names = reader.capture().names;
  ById<NameId, Nanoseconds> times(names.size());
  SelfTimer timer([&](const Span& span, Nanoseconds self) {
    if (selection.keeps(span.thread) && selection.keeps(span.start)) times[span.name] += self;
  });
  Timeline timeline(reader.spans(),
                    [&](ThreadId, NameId name, Nanoseconds) { return names[name].category == category; });
  while (const std::optional<Span> span = timeline.next()) timer.add(*span);
  timer.finish();
  return times;
}

}  // namespace frametap
