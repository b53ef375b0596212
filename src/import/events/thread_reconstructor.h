// Works out from a file's spans and context switches what frametap's own recorder knows as it goes: which OS call is
// inside which driver call, where frames end, and a thread's state in each blocking call.
#pragma once

#include <map>
#include <optional>

#include "import/events/dictionary.h"
#include "model/timeline.h"

namespace frametap::inline importers {

enum class ThreadState : std::uint8_t { running, runnable, blocked };

/// Everything comes in order of its start.
class ThreadReconstructor {
 public:
  ThreadReconstructor(const Dictionary& dictionary, CaptureSink& sink);

  /// Its states are known, from its first span or switch on.
  void expect_switches(ThreadId thread) { lives_[thread].has_switches = true; }

  void add(const Span& span);
  void add_switch(ThreadId thread, Nanoseconds time, ThreadState state);

  /// Returns the streams of the presents, without names.
  std::vector<FrameStream> finish();

 private:
  struct Call {
    NameId name = no_name;
    Nanoseconds end = Nanoseconds::min();
  };
  struct Life {
    SpanBatch calls;
    SpanBatch ranges;
    std::array<Call, static_cast<std::size_t>(Layer::app) + 1> outermost;  ///< By layer, the call that ends last.
    Call blocking_call;
    Nanoseconds latest_end{};
    bool has_switches = false;
    std::optional<ThreadState> state;
    Nanoseconds reached{};  ///< By the states that were given to the sink.
  };

  void add_driver_call(const Span& span, const Name& name, Life& life);
  void give_states(ThreadId thread, Nanoseconds until);
  void give(SpanBatch& batch);
  void give_all();

  const Dictionary& dictionary_;
  CaptureSink& sink_;
  ById<ThreadId, Life> lives_;
  std::size_t held_ = 0;
  std::map<std::pair<Category, std::uint32_t>, FrameStream> streams_;
};

}  // namespace frametap::inline importers
