#include "import/events/event_sorter.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/capture.h"
#include "model/diagnostics.h"

namespace frametap::inline importers {
namespace {

/// About 200 days. A capture's times must stay below four times that.
constexpr Nanoseconds farthest{std::int64_t{1} << 54};
constexpr Nanoseconds latest_possible{std::int64_t{1} << 62};
/// In place of a duration. A switch has its state in place of a name.
constexpr Nanoseconds is_switch{-1};
constexpr Nanoseconds is_message{-2};

/// Self times are worked out from ranges that come after those inside them.
struct InnerFirst {
  bool operator()(const GpuWork& a, const GpuWork& b) const {
    return a.end != b.end ? a.end < b.end : a.start > b.start;
  }
};

}  // namespace

bool EventSorter::fits(Nanoseconds start, Nanoseconds duration) const {
  if (duration < Nanoseconds{} || duration >= farthest || start <= -latest_possible || start >= latest_possible)
    return false;
  return !reference_ || std::chrono::abs(start - *reference_) < farthest;
}

bool EventSorter::admit(Nanoseconds start, Nanoseconds duration) {
  if (!fits(start, duration)) return ++left_out_, false;
  // Some writers give 0 for a time that they do not know, so it decides nothing about the clock.
  if (start == Nanoseconds{}) return longest_at_zero_ = std::max(longest_at_zero_.value_or(duration), duration), true;
  if (!reference_) reference_ = start;
  earliest_ = std::min(earliest_, start);
  latest_ = std::max(latest_, start + duration);
  return true;
}

bool EventSorter::add(const Span& span) {
  if (!admit(span.start, span.duration)) return false;
  dictionary.mark_active(span.thread);
  spans_.add(span);
  return true;
}

void EventSorter::add_switch(ThreadId thread, Nanoseconds time, ThreadState state) {
  if (!admit(time, {})) return;
  with_switches_.insert(thread);
  spans_.add({time, is_switch, static_cast<NameId>(state), thread});
}

void EventSorter::add_message(ThreadId thread, Nanoseconds time, std::string_view text) {
  if (admit(time, {})) spans_.add({time, is_message, dictionary.name(text, category::other), thread});
}

void EventSorter::add_frame(const std::string& marker, std::int64_t number, const Span& frame) {
  if (!fits(frame.start, frame.duration)) return;
  FrameStream& stream = marked_[{dictionary.threads()[frame.thread].process, marker}];
  stream.first_frame = stream.presents.empty() ? number : std::min(stream.first_frame, number);
  stream.marker = marker;
  stream.has_gaps = true;
  stream.presents.push_back({frame.thread, frame.start, frame.start + frame.duration});
}

void EventSorter::add(const WorkOnGpu& work, Ticket ticket) {
  if (admit(work.span.start, work.span.duration)) gpu_work_.add_work(ticket, work);
}

bool EventSorter::move_to_origin(Nanoseconds& time) {
  if (!is_kept(time)) return ++left_out_, false;
  time -= origin_;
  return true;
}

void EventSorter::give_spans(CaptureSink& sink) {
  ThreadReconstructor reconstructor(dictionary, sink);
  for (const ThreadId thread : with_switches_) reconstructor.expect_switches(thread);
  while (const Span* next = spans_.next()) {
    Span span = *next;
    if (!move_to_origin(span.start)) continue;
    if (span.duration == is_switch) {
      reconstructor.add_switch(span.thread, span.start, static_cast<ThreadState>(span.name));
    } else if (span.duration == is_message) {
      sink.add(Message{span.thread, no_name, span.start, dictionary.names()[span.name].text});
    } else {
      reconstructor.add(span);
    }
  }

  std::vector<FrameStream> streams = reconstructor.finish();
  for (auto& [key, stream] : marked_) {
    const Presents as_in_file = std::exchange(stream.presents, {});
    for (const auto [thread, start, end] : as_in_file.all()) {
      if (is_kept(start)) stream.presents.push_back({thread, start - origin_, end - origin_});
    }
    if (!stream.presents.empty()) streams.push_back(std::move(stream));
  }
  for (std::size_t place = 0; place < streams.size(); ++place) {
    FrameStream& stream = streams[place];
    stream.name = fmt::format("{} #{}{}", dictionary.program(dictionary.threads()[stream.presents.front().thread].pid),
                              place + 1, stream.is_marked() ? " (" + stream.marker + ")" : "");
    sink.add_stream(stream);
  }
}

void EventSorter::give_gpu_work(CaptureSink& sink) {
  ExternalSorter<GpuWork, InnerFirst> ranges;
  std::move(gpu_work_).pair_up([&](const WorkOnGpu& found, const Launch* launch) {
    Span span = found.span;
    if (!move_to_origin(span.start)) return;
    const Launch issue = launch != nullptr && is_kept(launch->time) ? Launch{launch->time - origin_, launch->thread}
                                                                    : Launch{span.start, span.thread};
    GpuWork work{issue.thread, span.name, issue.time, true, span.start, span.start + span.duration,
                 found.busy,   {},        found.queue};
    !work.is_batch() && is_gpu_range(dictionary.names()[work.name].category) ? ranges.add(work) : sink.add(work);
    work.name = no_name;
    if (found.is_batch_too) sink.add(work);
  });
  while (const GpuWork* range = ranges.next()) sink.add(*range);
}

template <class Row>
void EventSorter::give_row(Row row, CaptureSink& sink) {
  bool is_in_capture = true;
  auto move = [&]<class Field>(const char*, Field& field, ColumnOptions options = {}) {
    if constexpr (std::is_same_v<Field, Nanoseconds>) {
      if (!options.is_timestamp || !options.is_known) return;
      is_in_capture = is_in_capture && is_kept(field);
      field -= is_in_capture ? origin_ : Nanoseconds{};
    }
  };
  Row::columns(row, move);
  // The event of a row of arguments has been counted already.
  is_in_capture ? sink.add(row) : void(left_out_ += requires { row.time; } ? 1 : 0);
}

void EventSorter::finish(RunInfo run, Origin origin, CaptureSink& sink) {
  if (longest_at_zero_ && fits({}, {})) {
    earliest_ = std::min(earliest_, Nanoseconds{});
    latest_ = std::max(latest_, *longest_at_zero_);
  }
  if (earliest_ == Nanoseconds::max()) earliest_ = latest_ = {};
  const bool must_move = earliest_ < Nanoseconds{} || earliest_ >= farthest;
  if (origin == Origin::first_event || must_move) origin_ = earliest_;
  if (origin == Origin::kept && must_move) run.origin = origin_;
  run.provenance.why_missing.insert(
      {{topic::anything, "the file has none."},
       {topic::frames,
        "it has no swap or present. Name the zone, range or call that ends a frame with --frame-marker."}});

  std::set<std::string> traced;
  for (const Name& name : dictionary.names()) {
    if (is_call(name.category) || is_nvtx(name.category)) traced.insert(info(name.category.api).trace_value);
  }
  run.traced.assign(traced.begin(), traced.end());
  if (!dictionary.threads().empty()) run.command = {dictionary.program(dictionary.threads().begin()->pid)};
  sink.describe(run, 0, latest_ - origin_);
  dictionary.define_in(sink);

  give_spans(sink);
  give_gpu_work(sink);
  std::move(operations_).pair_up([&](GpuOperation operation, const Span* launch) {
    if (launch != nullptr && is_kept(launch->start)) operation.launch = *launch;
    give_row(operation, sink);
  });
  const auto give_all = [&](auto& rows) {
    while (const auto* row = rows.next()) give_row(*row, sink);
  };
  std::apply([&](auto&... tables) { (give_all(tables), ...); }, rows_);
  if (left_out_ > 0)
    warn({diagnostics::events_left_out, left_out_,
          fmt::format("{} has {} with no time, with an end before the start, or months away from the others. The "
                      "reports leave them out.",
                      path_, counted(left_out_, "event"))});
  for (const Diagnostic& diagnostic : diagnostics_) sink.warn(diagnostic);
}

}  // namespace frametap::inline importers
