// Times and stores a graphics call that is off the hot path.
#pragma once

#include <cstdint>
#include <optional>

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder {

/// Even if a graphics call is not traced, its times tell which OS calls were inside it.
inline bool is_timed(wire::FunctionId function) {
  return recording.settings.traces(function) || recording.settings.trace_os != 0;
}

/// What a call may wait for.
enum class Waits : std::uint8_t {
  not_by_design,
  for_driver,    ///< For the GPU or the display.
  for_producer,  ///< For a stream's next frame.
  by_polling,    ///< For the same, if the app calls it again and again.
};

/// Its steps come in the order in which they are declared. Hooks run between enter() and start(), and before leave().
class TimedCall {
 public:
  TimedCall() = default;
  TimedCall(wire::FunctionId function, Frame frame)
      : function_(function), inside_(stream.active_call.around(frame)), is_recorded_(recording_is_on()) {
    if (inside_ != 0) outer_ = stream.active_call;
  }

  void enter(Frame frame) { stream.active_call.enter(frame, wire::tag(wire::Kind::call, function_)); }
  void start(Waits waits);
  void stop() { end_ = is_recorded_ ? now() : 0; }
  /// For a call that is recorded. `presented` is the surface whose frame it has ended.
  void store(std::optional<std::uint64_t> presented) const;
  /// An outermost call leaves its name behind, which tells where an app that hangs had got to.
  void leave() { inside_ != 0 ? void(stream.active_call = outer_) : stream.active_call.leave(); }

  [[nodiscard]] bool is_inside_another() const { return inside_ != 0; }
  [[nodiscard]] bool is_recorded() const { return is_recorded_; }
  /// Both are 0 unless it is recorded.
  [[nodiscard]] wire::Ticks start_time() const { return start_; }
  [[nodiscard]] wire::Ticks end_time() const { return end_; }

 private:
  void mark_end(bool is_marker) const;

  wire::FunctionId function_{};
  std::uint32_t inside_ = 0;
  bool is_recorded_ = false;
  bool is_marked_ = false;
  Waits waits_ = Waits::not_by_design;
  ActiveCall outer_;
  wire::Ticks start_ = 0;
  wire::Ticks end_ = 0;
};

}  // namespace frametap::recorder
