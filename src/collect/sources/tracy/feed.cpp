#include "collect/sources/tracy/feed.h"

#include "import/tracy/terms.h"

namespace frametap::inline collect {
namespace {

constexpr std::size_t most_held_bytes = 32 << 20;
constexpr std::size_t bytes_a_span = 24;

}  // namespace

NameId TracyFeed::share(const Name& name) {
  if (name.category == category::zone && name.text == kit_frame_zone) is_kit_ = true;
  const std::uint32_t number = namesakes_[{name.category, name.text, name.source}]++;
  const auto [entry, is_new] = shared_.try_emplace({name.category, name.text, name.source, number});
  if (is_new) entry->second = target_.builder.define(name);
  return entry->second;
}

NameId TracyFeed::define(const Name& name) {
  const bool is_known = name.text != tracy::unknown_name || (!name.source.empty() && name.category != category::memory);
  unknown_names_ += is_known ? 0 : 1;
  categories_.add(name.category);
  return names_.add(is_known ? share(name) : no_name);
}

void TracyFeed::redefine(NameId id, const Name& name) {
  if (names_[id] != no_name) return target_.builder.redefine(names_[id], name);
  names_[id] = share(name);
  --unknown_names_;
}

ThreadId TracyFeed::add_thread(std::int64_t tid) {
  return target_.builder.share_thread({process_.process, process_.pid, tid, "", process_.program});
}

void TracyFeed::name_thread(ThreadId /*id*/, std::int64_t tid, const std::string& name) {
  // For a thread that has ended without a name of its own, a client makes one of its number.
  if (name != tracy::unknown_name && name != std::to_string(tid))
    target_.builder.name_thread(process_.process, tid, name);
}

template <class T>
void TracyFeed::take(T& item, std::size_t bytes) {
  if (held_.empty() && unknown_names_ == 0 && !target_.window.depends_on_events()) return write(item);
  held_bytes_ += held_.emplace_back(item, bytes + sizeof(Item)).second;
  if (held_bytes_ > most_held_bytes) release(held_.size());
}

void TracyFeed::add_spans(SpanBatch& batch) { take(batch, batch.size() * bytes_a_span); }

void TracyFeed::add_row(AllTables::AnyRow row) {
  if (const auto* work = std::get_if<const GpuWork*>(&row)) take(**work, 0);
  if (const auto* sample = std::get_if<const CounterSample*>(&row)) take(**sample, 0);
  if (const auto* message = std::get_if<const Message*>(&row)) take(**message, (*message)->text.size());
}

void TracyFeed::add_frame(const FrameSet& set, const Present& frame) {
  const bool has_marker = !target_.run.frame_marker.empty();
  const bool is_marker = has_marker && set.marker == target_.run.frame_marker;
  const auto [entry, is_new] =
      surfaces_.try_emplace(set.marker, is_marker ? Surface::marker_of(process_.process)
                                                  : Surface::of_set(process_.process, surfaces_.size()));
  Frame item{entry->second, frame};
  const bool is_main = has_marker ? is_marker : set.marker == tracy_frame_mark;
  const std::int64_t every = is_main ? target_.run.frame_marker_every : 1;
  if (is_new) target_.builder.add_set(item.surface, set, every);
  if (is_main) {
    if (markers_reached_ % every == 0) step_start_ = frame.start;
    if (++markers_reached_ % every != 0) return;
    if (set.has_gaps) item = {item.surface, {frame.thread, step_start_, frame.end}};
    target_.window.see_late_frame(item.surface, frame.start, frame.end);
    target_.recent.add_frame(process_, item.surface.handle, set.marker, {frame.end, frame.thread});
  }
  take(item, 0);
}

void TracyFeed::release(std::size_t count) {
  // Names that have not come by now get ids of their own.
  for (std::uint32_t index = 0; unknown_names_ > 0; ++index) {
    if (names_[NameId{index}] != no_name) continue;
    names_[NameId{index}] = target_.builder.define({tracy::unknown_name, categories_[NameId{index}]});
    --unknown_names_;
  }
  held_before_ -= std::min(held_before_, count);
  for (; count > 0; --count, held_.pop_front()) {
    std::visit([this](auto& item) { write(item); }, held_.front().first);
    held_bytes_ -= held_.front().second;
  }
}

void TracyFeed::end_round() {
  if (unknown_names_ == 0) release(target_.window.depends_on_events() ? held_before_ : held_.size());
  held_before_ = held_.size();
}

void TracyFeed::finish() {
  release(held_.size());
  for (auto& [name, pool] : pools_) pay(pool);
}

void TracyFeed::empty_pools(Nanoseconds time) {
  for (const auto& [name, pool] : pools_) {
    if (time < target_.window.end()) target_.builder.add(CounterSample{pool.last.thread, name, time, 0, 0});
  }
}

void TracyFeed::pay(Pool& pool) {
  if (std::exchange(pool.is_owed, false)) target_.builder.add(pool.last);
}

void TracyFeed::write(SpanBatch& batch) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    if (target_.window.contains(batch.starts[row], batch.starts[row] + batch.durations[row]))
      batch.set(kept++, names_[batch.names[row]], batch.starts[row], batch.durations[row]);
  }
  batch.resize(kept);
  target_.builder.write(batch);
}

void TracyFeed::write(const Frame& frame) {
  if (frame.present.start < target_.window.begin()) target_.builder.skip_present(frame.surface);
  if (target_.window.contains(frame.present.start, frame.present.end))
    target_.builder.add_present(frame.surface, process_.program, frame.present);
}

void TracyFeed::write(GpuWork work) {
  if (is_kit_) tracy::backdate_for_kit(work);
  // Where the app has a device, the recorder has timed the same work.
  if (!target_.window.contains(work.issued) || (work.is_batch() && !target_.run.device.empty())) return;
  if (!work.is_batch()) work.name = names_[work.name];
  target_.builder.add(work);
}

void TracyFeed::write(CounterSample sample) {
  const bool is_memory = categories_[sample.name] == category::memory;
  sample.name = names_[sample.name];
  if (is_memory && sample.time < target_.window.end()) {
    Pool& pool = pools_[sample.name];
    if (sample.time >= target_.window.begin()) pay(pool);
    pool = {sample, sample.time < target_.window.begin()};
  }
  if (target_.window.contains(sample.time)) target_.builder.add(sample);
}

void TracyFeed::write(Message message) {
  if (message.zone != no_name) message.zone = names_[message.zone];
  if (target_.window.contains(message.time)) target_.builder.add(message);
}

}  // namespace frametap::inline collect
