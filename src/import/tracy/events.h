// Turns a client's unpacked events into zones, frames, plots, messages and memory.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "base/file.h"
#include "import/tracy/gpu_context.h"
#include "import/tracy/questions.h"
#include "import/tracy/terms.h"

namespace frametap::tracy {

struct Welcome {
  double tick_length;  ///< In nanoseconds.
  std::int64_t first_tick;
  std::int64_t started_tick;
  std::int64_t pid;
  std::int64_t frames_before;  ///< That an on-demand client had before it was connected to.
  std::string program;
  std::string host;
};

/// A stretch of the client's ticks, and where it lies on the capture's timeline.
struct ClockLine {
  std::int64_t first_tick;
  std::int64_t last_tick;
  Nanoseconds time;  ///< Of the first, and of any before it.
  double tick_length;
};

/// Gives the line for a tick.
using Clock = std::function<ClockLine(std::int64_t)>;

class Events {
 public:
  /// The end of a zone named `marker` also ends a frame.
  Events(const Protocol& protocol, const Welcome& welcome, Clock clock, std::string marker, CaptureSink& sink);

  /// Whole events. Throws Damaged.
  void take(Bytes events);
  /// Hands over the zones that have ended.
  void flush();
  void finish();

  Questions& questions() { return questions_; }
  [[nodiscard]] bool has_said_goodbye() const { return has_said_goodbye_; }
  [[nodiscard]] Nanoseconds last_time() const { return last_time_; }

 private:
  struct Location {
    std::optional<Name> name;  ///< Once it is known.
    NameId on_cpu = no_name;
    NameId on_gpu = no_name;
    bool may_end_frames = false;
    std::vector<Present> frame_ends;  ///< While its name is not known.
  };
  struct OpenZone {
    Nanoseconds start;
    Location* location;
  };
  /// A thread or a fiber.
  struct Track {
    std::vector<OpenZone> open;
    std::map<std::size_t, std::string> texts;  ///< By depth.
    SpanBatch ended;
    Track* fiber = nullptr;  ///< That it is running.
  };
  struct Frames {
    FrameSet set;
    std::optional<Nanoseconds> begun;
  };
  /// One name may have several addresses, so frames and plots wait until their names are known.
  struct FrameEvent {
    Action action;
    Nanoseconds time;
    std::uint64_t address;
  };
  struct Plot {
    NameId name = no_name;
    std::vector<CounterSample> waiting;
  };
  struct Pool {
    NameId name = no_name;
    std::unordered_map<std::uint64_t, std::int64_t> sizes;
    std::int64_t bytes = 0;
  };

  [[gnu::always_inline]] Nanoseconds at(std::int64_t ticks) {
    if (ticks < line_.first_tick || ticks > line_.last_tick) [[unlikely]] {
      ticks = choose_line(ticks);
    }
    const auto passed = static_cast<std::int64_t>(static_cast<double>(ticks - line_.first_tick) * line_.tick_length);
    const Nanoseconds time(std::min(line_.time.count() + passed, latest_time));
    last_time_ = std::max(last_time_, time);
    return time;
  }
  [[gnu::cold]] std::int64_t choose_line(std::int64_t ticks);
  Nanoseconds advance(std::int64_t& reference, std::int64_t ticks) { return at(reference = plus(reference, ticks)); }
  Track& track_of(std::int64_t tid, Question question = Question::thread, std::uint64_t key = 0);
  Track& current();
  ThreadId main_thread();
  Location& location_at(std::uint64_t address);
  Location& named_location();
  void resolve(Location& location, const Name& name);
  NameId name_of(Location& location, Category category);

  void begin_zone(std::int64_t ticks, Location& location);
  void end_zone(std::int64_t ticks);
  void add_text(std::string_view text);
  void take_other(EventKind kind, const std::uint8_t* fields);
  void take_text(Action action, const std::uint8_t* fields, std::string_view text);
  void give_frames();
  void take_frame(Action action, const std::uint8_t* fields);
  void take_memory(Action action, const std::uint8_t* fields);
  void take_gpu(EventKind kind, const std::uint8_t* fields);
  void plot(std::uint64_t address, Nanoseconds time, double value);

  const Protocol& protocol_;
  const Welcome& welcome_;
  Clock clock_;
  ClockLine line_{1, 0};
  std::string marker_;
  CaptureSink& sink_;
  Questions questions_;

  // The last times, which the next count from.
  std::int64_t thread_ticks_ = 0, serial_ticks_ = 0, gpu_ticks_ = 0;
  Nanoseconds last_time_{};
  // What an event leaves for the next.
  std::uint32_t tid_ = 0;
  Track* current_ = nullptr;
  std::string text_;
  Location* named_ = nullptr;
  std::uint64_t pool_ = 0;

  std::map<std::int64_t, Track> tracks_;
  std::map<std::uint64_t, std::int64_t> fibers_;
  std::unordered_map<std::uint64_t, Location> locations_;
  std::array<std::pair<std::uint64_t, Location*>, 256> recent_locations_{};
  std::map<std::string, Location, std::less<>> named_locations_;
  std::map<std::string, Frames> frames_;
  std::map<std::uint64_t, Frames*> frames_at_;  ///< Null until the name is known.
  std::deque<FrameEvent> frame_events_;
  std::map<std::uint64_t, Plot> plots_;
  std::map<std::string, NameId> plot_names_;
  std::map<std::uint64_t, Pool> pools_;
  std::map<std::uint8_t, GpuContext> gpus_;
  bool has_said_goodbye_ = false;
};

}  // namespace frametap::tracy
