#include "analysis/self_time.h"

#include <deque>
#include <map>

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

ById<NameId, Nanoseconds> gpu_self_times(const CaptureReader& reader, const Selection& selection) {
  const Capture& capture = reader.capture();
  ById<NameId, Nanoseconds> times(capture.names.size());
  // A zone is stored after those inside it, so these are the ones whose parent may yet come.
  std::map<std::pair<DeviceId, ThreadId>, std::deque<GpuWork>> orphans;
  constexpr std::size_t most_children = 65536;
  for_each_item(reader.gpu_work(), [&](const GpuWork& work) {
    if (work.is_batch() || capture.names[work.name].category != Category::zone_gpu) return;
    std::deque<GpuWork>& before = orphans[{work.device, work.thread}];
    Nanoseconds own = work.busy;
    for (; !before.empty() && before.back().issued >= work.issued && before.back().start >= work.start &&
           before.back().end <= work.end;
         before.pop_back())
      own -= before.back().busy;
    if (before.size() == most_children) before.pop_front();
    before.push_back(work);
    if (selection.keeps(work.thread) && selection.keeps(work.issued) && selection.keeps(work.device))
      times[work.name] += std::max(own, Nanoseconds{});
  });
  return times;
}

}  // namespace frametap
