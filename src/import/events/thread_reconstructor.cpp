#include "import/events/thread_reconstructor.h"

namespace frametap::inline importers {
namespace {

/// Over all threads. It also bounds what a reader must hold to put their spans in order again.
constexpr std::size_t most_held_spans = 1 << 19;

}  // namespace

ThreadReconstructor::ThreadReconstructor(const Dictionary& dictionary, CaptureSink& sink)
    : dictionary_(dictionary), sink_(sink), lives_(dictionary.threads().size()) {}

void ThreadReconstructor::add(const Span& span) {
  const Name& name = dictionary_.names()[span.name];
  Life& life = lives_[span.thread];
  const Nanoseconds end = span.start + span.duration;
  if (life.has_switches && !life.state) add_switch(span.thread, span.start, ThreadState::running);
  life.latest_end = std::max(life.latest_end, end);
  if (is_driver_call(name.category)) add_driver_call(span, name, life);

  NameId inside = no_name;
  if (is_call(name.category)) {
    // The drivers of two APIs do not call each other where that could be seen.
    const auto layer =
        static_cast<std::size_t>(is_driver_call(name.category) ? Layer::graphics : layer_of(name.category));
    for (std::size_t above = life.outermost.size() - 2; above > layer; --above) {
      if (end <= life.outermost[above].end) inside = life.outermost[above].name;
    }
    if (end > life.outermost[layer].end) life.outermost[layer] = {span.name, end};
  }
  SpanBatch& batch = is_call(name.category) ? life.calls : life.ranges;
  batch.thread = span.thread;
  batch.add(span.name, span.start, span.duration, inside);
  ++held_;
  if (batch.size() == CaptureSink::most_spans) give(batch);
  if (held_ > most_held_spans) give_all();
}

void ThreadReconstructor::add_driver_call(const Span& span, const Name& name, Life& life) {
  const Call call{span.name, span.start + span.duration};
  if (name.traits.blocking && span.start >= life.blocking_call.end) {
    give_states(span.thread, span.start);
    life.blocking_call = call;
  }
  if (!name.traits.present) return;
  // The surface is not known. A GL window keeps to its thread, but any thread may present for Vulkan.
  const std::uint32_t owner = name.category == calls_of(Api::opengl)
                                  ? index_of(span.thread)
                                  : index_of(dictionary_.threads()[span.thread].process);
  streams_[{name.category, owner}].presents.push_back({span.thread, span.start, call.end});
}

void ThreadReconstructor::add_switch(ThreadId thread, Nanoseconds time, ThreadState state) {
  give_states(thread, time);
  lives_[thread].reached = time;
  lives_[thread].state = state;
}

void ThreadReconstructor::give_states(ThreadId thread, Nanoseconds until) {
  Life& life = lives_[thread];
  while (life.state && life.reached < until) {
    const bool is_inside = life.reached < life.blocking_call.end;
    const Nanoseconds duration = (is_inside ? std::min(until, life.blocking_call.end) : until) - life.reached;
    const auto time_in = [&](ThreadState state) { return life.state == state ? duration : Nanoseconds{}; };
    sink_.add(StateSpan{thread, is_inside ? life.blocking_call.name : no_name, life.reached, duration,
                        time_in(ThreadState::running), time_in(ThreadState::runnable)});
    life.reached += duration;
  }
}

void ThreadReconstructor::give(SpanBatch& batch) {
  held_ -= batch.size();
  if (batch.size() > 0) sink_.add_spans(batch);
  batch = {};
}

void ThreadReconstructor::give_all() {
  for (Life& life : lives_) give(life.calls), give(life.ranges);
}

std::vector<FrameStream> ThreadReconstructor::finish() {
  give_all();
  for (const ThreadId thread : lives_.ids()) give_states(thread, lives_[thread].latest_end);
  std::vector<FrameStream> streams;
  streams.reserve(streams_.size());
  for (auto& [owner, stream] : streams_) streams.push_back(std::move(stream));
  return streams;
}

}  // namespace frametap::inline importers
