#include "analysis/selection.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline analysis {
namespace {

ById<NameId, bool> matching_names(const Capture& capture, const std::string& pattern) {
  ById<NameId, bool> kept(capture.names.size(), true);
  if (pattern.empty()) return kept;
  const RE2 expression(pattern, RE2::Quiet);
  if (!expression.ok()) fail("--match '{}' is not a regular expression: {}.", pattern, expression.error());
  for (const NameId id : kept.ids())
    kept[id] = RE2::PartialMatch(capture.names[id].text, expression) ||
               RE2::PartialMatch(printed_name(capture.names[id]), expression);
  return kept;
}

/// How a filter identifies threads: by their own number and name, or by their process's.
struct Identity {
  const char* noun;
  std::int64_t Thread::*number;
  std::string Thread::*name;
};

ById<ThreadId, bool> matching_threads(const Capture& capture, const std::vector<std::string>& wanted, Identity by) {
  ById<ThreadId, bool> kept(capture.threads.size(), wanted.empty());
  for (const std::string& word : wanted) {
    bool found = false;
    for (const ThreadId id : kept.ids()) {
      const Thread& thread = capture.threads[id];
      if (thread.*by.name == word || parse_integer(word) == thread.*by.number) kept[id] = found = true;
    }
    if (found) continue;
    std::set<std::string> distinct;
    for (const Thread& thread : capture.threads)
      distinct.insert(fmt::format("{} ({})", thread.*by.name, thread.*by.number));
    fail("{} has no {} '{}'. It has: {}.", capture.path, by.noun, word, first_few({distinct.begin(), distinct.end()}));
  }
  return kept;
}

ById<QueueId, bool> matching_devices(const Capture& capture, const std::vector<std::string>& wanted) {
  ById<QueueId, bool> kept(capture.queues.size(), wanted.empty());
  for (const std::string& word : wanted) {
    const std::optional<std::int64_t> number = parse_integer(word);
    std::vector<std::string> others;
    for (const QueueId id : kept.ids()) {
      const std::string& name = capture.queues[id].name;
      if (number ? *number == index_of(id) : lower_case(name).find(lower_case(word)) != std::string::npos) {
        kept[id] = true;
      } else {
        others.push_back(fmt::format("{} ({})", name, index_of(id)));
      }
    }
    if (others.size() == kept.size()) fail("{} has no device '{}'. It has: {}.", capture.path, word, first_few(others));
  }
  return kept;
}

/// Where a file has dates for times, a filter counts from its first event.
Nanoseconds own_time(Nanoseconds as_shown, const Capture& capture) {
  return as_shown == Nanoseconds::min() || as_shown == Nanoseconds::max()
             ? as_shown
             : as_shown - std::min(capture.run.origin, Nanoseconds{});
}

}  // namespace

Selection::Selection(const Capture& capture, const Filter& filter)
    : names_(matching_names(capture, filter.match)),
      threads_(matching_threads(capture, filter.threads, {"thread", &Thread::tid, &Thread::name})),
      queues_(matching_devices(capture, filter.devices)),
      begin_(own_time(filter.begin, capture)),
      end_(own_time(filter.end, capture)) {
  const bool has_no_times = !capture.has_events && capture.streams.empty();
  if (has_no_times && (begin_ != Nanoseconds::min() || end_ != Nanoseconds::max() || filter.frames))
    fail("{} has only totals, so no frames or times can be chosen in it.", capture.path);
  const auto in_processes = matching_threads(capture, filter.processes, {"process", &Thread::pid, &Thread::program});
  for (const ThreadId id : threads_.ids()) threads_[id] = threads_[id] && in_processes[id];
  std::tuple<bool, int, std::size_t> best{};
  for (const StreamId id : capture.streams.ids()) {
    const FrameStream& stream = capture.streams[id];
    if (stream.presents.empty() || !in_processes[stream.presents.front().thread]) continue;
    const std::tuple rank{is_presented_by_selected(stream), standing_of(capture, stream), stream.presents.size()};
    if (rank <= best) continue;
    best = rank;
    main_stream_ = id;
  }
  if (filter.frames) select_frames(capture, filter.frames->first, filter.frames->second);
}

void Selection::select_frames(const Capture& capture, std::int64_t first, std::int64_t last) {
  if (!main_stream_) fail("--frames selects nothing: {} has no frames. Use --filter-time instead.", capture.path);
  const Presents& presents = capture.streams[*main_stream_].presents;
  const std::int64_t lowest = capture.streams[*main_stream_].first_frame;
  const std::int64_t highest = lowest + static_cast<std::int64_t>(presents.size()) - 1;
  if (first > highest || last < lowest) {
    fail("--frames selects nothing: {} has frames {} to {}.", capture.path, lowest, highest);
  }
  if (first > lowest) begin_ = std::max(begin_, presents[static_cast<std::size_t>(first - lowest - 1)].end);
  end_ = std::min(end_, presents[static_cast<std::size_t>(std::min(last, highest) - lowest)].end);
}

bool Selection::trim(SpanBatch& batch) const {
  if (!threads_[batch.thread]) return false;
  if (begin_ == Nanoseconds::min() && end_ == Nanoseconds::max()) return true;
  std::size_t kept = 0;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    if (keeps(batch.starts[row]))
      batch.set(kept++, batch.names[row], batch.starts[row], batch.durations[row], batch.inside[row]);
  }
  batch.resize(kept);
  return kept > 0;
}

BatchSource Selection::apply(BatchSource source) const {
  return [this, source = std::move(source)](SpanBatch& batch) {
    while (source(batch)) {
      // Later batches start later still.
      if (std::ranges::all_of(batch.starts, [this](Nanoseconds start) { return start >= end_; })) return false;
      if (trim(batch)) return true;
    }
    return false;
  };
}

Timeline Selection::in_order(const CaptureReader& reader, Category category) const {
  return {reader.spans(),
          [this, &names = reader.capture().names, category](ThreadId thread, NameId name, Nanoseconds start) {
            return names[name].category == category && keeps(Span{start, {}, name, thread});
          }};
}

bool Selection::is_presented_by_selected(const FrameStream& stream) const {
  return std::ranges::any_of(stream.presents.threads(), [this](ThreadId thread) { return threads_[thread]; });
}

FrameRange Selection::frames_of(const FrameStream& stream) const {
  const Presents& presents = stream.presents;
  if (!is_presented_by_selected(stream)) return {};
  // The end of a range takes no time, and belongs to the frame before it.
  const auto first_from = [&](Nanoseconds time) {
    std::size_t index = presents.first_ending_after(time);
    while (index < presents.size() && presents[index].start < time) ++index;
    return index;
  };
  const std::size_t first = first_from(begin_);
  return {first, std::max(first, first_from(end_))};
}

}  // namespace frametap::inline analysis
