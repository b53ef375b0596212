#include "analysis/calls/self_time.h"

#include <deque>
#include <map>

namespace frametap::inline analysis {

void for_each_gpu_work(const CaptureReader& reader, const std::function<void(const GpuWork&, Nanoseconds)>& visit) {
  // A zone is stored after those inside it, so these are the ones whose parent may yet come.
  std::map<std::tuple<QueueId, ThreadId, Category>, std::deque<GpuWork>> orphans;
  constexpr std::size_t most_children = 65536;
  for_each_row<GpuWork>(reader, [&](const GpuWork& work) {
    if (work.is_batch() || !work.is_measured) return;
    std::deque<GpuWork>& before = orphans[{work.queue, work.thread, reader.capture().names[work.name].category}];
    Nanoseconds own = work.busy;
    for (; !before.empty() && before.back().issued >= work.issued && before.back().start >= work.start &&
           before.back().end <= work.end;
         before.pop_back())
      own -= before.back().busy;
    if (before.size() == most_children) before.pop_front();
    before.push_back(work);
    visit(work, std::max(own, Nanoseconds{}));
  });
}

ById<NameId, Nanoseconds> self_times(const CaptureReader& reader, const Selection& selection, Category category) {
  ById<NameId, Nanoseconds> times(reader.capture().names.size());
  for_each_self_time(reader, selection, category,
                     [&](const Span& span, Nanoseconds self) { times[span.name] += self; });
  return times;
}

ById<NameId, Nanoseconds> gpu_self_times(const CaptureReader& reader, const Selection& selection) {
  ById<NameId, Nanoseconds> times(reader.capture().names.size());
  for_each_gpu_work(reader, [&](const GpuWork& work, Nanoseconds own) {
    if (selection.keeps(work)) times[work.name] += own;
  });
  return times;
}

}  // namespace frametap::inline analysis
