#include "analysis/gpu/launches.h"

#include <set>
#include "base/external_sorter.h"

namespace frametap::inline analysis {
namespace {

struct EarlierLaunch {
  bool operator()(const GpuOperation& a, const GpuOperation& b) const { return a.anchor().start < b.anchor().start; }
};

std::uint64_t count_pushed(const CaptureReader& reader) {
  std::uint64_t count = 0;
  const BatchSource next = reader.spans();
  for (SpanBatch batch; next(batch);) {
    for (const NameId name : batch.names)
      count += reader.capture().names[name].category == category::nvtx_push_pop ? 1 : 0;
  }
  return count;
}

/// Follows which ranges each thread is in, as time goes on.
class RangeSweep {
 public:
  RangeSweep(const CaptureReader& reader, const std::function<void(const OpenRange&)>& ended)
      : ended_(ended),
        pushed_(reader, category::nvtx_push_pop),
        started_(reader.spans(),
                 [&names = reader.capture().names](ThreadId, NameId name, Nanoseconds) {
                   return names[name].category == category::nvtx_start_end;
                 }),
        next_pushed_(pushed_.next()),
        next_started_(started_.next()),
        last_number_(next_started_ ? count_pushed(reader) : 0),
        open_(reader.capture().threads.size()) {
    for_each_row<RangeHandover>(
        reader, [this](const RangeHandover& row) { handed_over_.emplace(row.span.thread, row.span.start); });
  }

  void find_around(const Span& call, RangesAround& around) {
    open_until(call.start);
    close_before(call.thread, call.start);
    for (const OpenRange& range : open_[call.thread]) {
      if (range.span.start + range.span.duration >= call.start + call.duration) around.push_back(&range);
    }
  }

  void finish() {
    open_until(Nanoseconds::max());
    for (const ThreadId thread : open_.ids()) close_before(thread, Nanoseconds::max());
  }

 private:
  void open_until(Nanoseconds time) {
    while (true) {
      const Nanoseconds pushed_at = next_pushed_ != nullptr ? next_pushed_->back().span.start : Nanoseconds::max();
      const Nanoseconds started_at = next_started_ ? next_started_->start : Nanoseconds::max();
      if ((next_pushed_ == nullptr && !next_started_) || std::min(pushed_at, started_at) > time) return;
      if (next_started_ && started_at < pushed_at) {
        const OpenRange range{*next_started_, ++last_number_};
        if (!handed_over_.contains({range.span.thread, range.span.start})) open(range);
        next_started_ = started_.next();
      } else if (next_pushed_ != nullptr) {
        OpenRange range{next_pushed_->back().span, next_pushed_->back().number};
        for (auto outer = next_pushed_->begin(); outer + 1 != next_pushed_->end(); ++outer)
          range.path.push_back(outer->number);
        open(range);
        next_pushed_ = pushed_.next();
      }
    }
  }

  void open(const OpenRange& range) {
    close_before(range.span.thread, range.span.start);
    for (OpenRange& outer : open_[range.span.thread])
      outer.children += !range.path.empty() && outer.number == range.path.back() ? 1 : 0;
    open_[range.span.thread].push_back(range);
  }

  void close_before(ThreadId thread, Nanoseconds time) {
    std::erase_if(open_[thread], [&](const OpenRange& range) {
      const bool is_over = range.span.start + range.span.duration < time;
      if (is_over && ended_) ended_(range);
      return is_over;
    });
  }

  std::set<std::pair<ThreadId, Nanoseconds>> handed_over_;  ///< These have no thread whose launches they could hold.
  const std::function<void(const OpenRange&)>& ended_;
  NestedRanges pushed_;
  Timeline started_;
  const std::vector<NestedRanges::Range>* next_pushed_;
  std::optional<Span> next_started_;
  std::uint64_t last_number_;
  ById<ThreadId, std::vector<OpenRange>> open_;
};

}  // namespace

void for_each_launch(const CaptureReader& reader, const Selection& selection, LaunchQuery query,
                     const std::function<void(const GpuOperation&, const RangesAround&)>& visit,
                     const std::function<void(const OpenRange&)>& ended) {
  ExternalSorter<GpuOperation, EarlierLaunch> in_order;
  for_each_row<GpuOperation>(reader, [&](const GpuOperation& work) {
    const Span at = work.anchor();
    if (!(reader.capture().names[at.name].category.role == Role::gpu_work ? query.kernels : query.memory)) return;
    if (!selection.keeps(at.thread) || !selection.keeps(at.start) || !selection.keeps(work.queue)) return;
    if (query.matches_ranges || selection.keeps(at.name)) query.needs_ranges ? in_order.add(work) : visit(work, {});
  });
  const GpuOperation* work = in_order.next();
  if (work == nullptr) return;
  RangeSweep sweep(reader, ended);
  for (RangesAround around; work != nullptr; work = in_order.next(), around.clear()) {
    if (work->has_launch()) sweep.find_around(work->launch, around);
    visit(*work, around);
  }
  sweep.finish();
}

}  // namespace frametap::inline analysis
