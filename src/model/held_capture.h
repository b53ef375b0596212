// A capture that is all in memory, because it has no spans.
#pragma once

#include <utility>
#include "model/spans.h"

namespace frametap::inline model {

class HeldCapture final : public CaptureReader {
 public:
  /// `tool` is what wrote the file.
  HeldCapture(const std::string& path, const std::string& tool) {
    held.path = path;
    held.has_events = false;
    held.run.facts = {{fact::imported, tool}, {fact::version, tool}};
  }

  [[nodiscard]] const Capture& capture() const override { return held; }
  [[nodiscard]] BatchSource spans() const override { return nothing; }
  [[nodiscard]] ItemSource<GpuWork> gpu_work() const override { return nothing; }
  [[nodiscard]] ItemSource<StateSpan> thread_states() const override { return nothing; }
  [[nodiscard]] ItemSource<Message> messages() const override { return nothing; }
  [[nodiscard]] ItemSource<CounterSample> counters() const override {
    return [this, next = samples.begin()](std::vector<CounterSample>& items) mutable {
      const auto first = std::exchange(next, next + std::min<std::ptrdiff_t>(samples.end() - next, 8192));
      items.assign(first, next);
      return !items.empty();
    };
  }

  /// A stream, and the thread that stands for its process.
  StreamId add_stream(const std::string& name, const std::string& program, std::int64_t pid) {
    held.threads.add({ProcessId{static_cast<std::uint32_t>(held.threads.size())}, pid, pid, program, program});
    return held.streams.add({.name = name, .has_gaps = true});
  }

  /// It ends at `end`, unless it would then begin before the last frame has ended.
  void add_frame(StreamId id, Nanoseconds time, std::optional<Nanoseconds> end = std::nullopt) {
    std::vector<Present>& presents = held.streams[id].presents;
    const Nanoseconds reached = presents.empty() ? Nanoseconds{} : presents.back().end;
    const Nanoseconds start = std::max(reached, end.value_or(Nanoseconds{}) - time);
    presents.push_back({ThreadId{index_of(id)}, start, start + time});
    held.progress.end = std::max(held.progress.end, start + time);
  }

  Capture held;
  std::vector<CounterSample> samples;

 private:
  static constexpr auto nothing = [](auto& /*items*/) { return false; };
};

}  // namespace frametap::inline model
