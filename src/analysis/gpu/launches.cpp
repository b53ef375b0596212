#include "analysis/gpu/launches.h"

#include "model/correlator.h"

namespace frametap::inline analysis {
namespace {

struct EarlierLaunch {
  bool operator()(const LaunchedWork& a, const LaunchedWork& b) const { return a.issued() < b.issued(); }
};

std::uint64_t count_pushed(const CaptureReader& reader) {
  std::uint64_t count = 0;
  const BatchSource next = reader.spans();
  for (SpanBatch batch; next(batch);) {
    for (const NameId name : batch.names)
      count += reader.capture().names[name].category == Category::nvtx_push_pop ? 1 : 0;
  }
  return count;
}

/// Follows which ranges each thread is in, as time goes on.
class RangeSweep {
 public:
  RangeSweep(const CaptureReader& reader, const std::function<void(const OpenRange&)>& ended)
      : details_(*reader.details()),
        ended_(ended),
        pushed_(reader, Category::nvtx_push_pop),
        started_(reader.spans(),
                 [&names = reader.capture().names](ThreadId, NameId name, Nanoseconds) {
                   return names[name].category == Category::nvtx_start_end;
                 }),
        next_pushed_(pushed_.next()),
        next_started_(started_.next()),
        last_number_(next_started_ ? count_pushed(reader) : 0),
        open_(reader.capture().threads.size()) {}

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
        if (!details_.changes_thread(range.span)) open(range);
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

  const Details& details_;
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
                     const std::function<void(const LaunchedWork&, const RangesAround&)>& visit,
                     const std::function<void(const OpenRange&)>& ended) {
  const Details* details = reader.details();
  if (details == nullptr) return;
  const auto for_all_work = [&](const std::function<void(const CudaWork&)>& take) {
    const auto take_selected = [&](const CudaWork& work) {
      if ((query.matches_ranges || selection.keeps(work.span.name)) && selection.keeps(work.device_id)) take(work);
    };
    if (query.kernels) details->cuda_work(Category::cuda_kernel, take_selected);
    if (query.memory) details->cuda_work(Category::cuda_memory, take_selected);
  };
  if (!query.needs_calls && !query.needs_ranges && selection.keeps_all_threads_and_times())
    return for_all_work([&](const CudaWork& work) { visit({work, std::nullopt}, {}); });

  const auto ticket_of = [&](ThreadId thread, OptionalInt64 number) {
    return ticket_for(reader.capture().threads[thread].process, Category::cuda, number);
  };
  Correlator<Span, CudaWork> correlator;
  for_all_work([&](const CudaWork& work) { correlator.add_work(ticket_of(work.span.thread, work.correlation), work); });
  details->calls(Category::cuda, [&](const DetailedCall& call) {
    correlator.add_call(ticket_of(call.span.thread, call.correlation), call.span);
  });
  ExternalSorter<LaunchedWork, EarlierLaunch> in_order;
  std::move(correlator).pair_up([&](const CudaWork& work, const Span* call) {
    const LaunchedWork launched{work, call != nullptr ? std::optional(*call) : std::nullopt};
    if (selection.keeps(launched.thread()) && selection.keeps(launched.issued())) in_order.add(launched);
  });

  std::optional<RangeSweep> sweep;
  if (query.needs_ranges) sweep.emplace(reader, ended);
  RangesAround around;
  while (const LaunchedWork* launched = in_order.next()) {
    around.clear();
    if (sweep && launched->call) sweep->find_around(*launched->call, around);
    visit(*launched, around);
  }
  if (sweep) sweep->finish();
}

}  // namespace frametap::inline analysis
