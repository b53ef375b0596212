// The one loop of a recording: it polls the sources, and keeps the file up to date.
#pragma once

#include <functional>

#include "collect/source.h"
#include "system/scheduler.h"

namespace frametap::inline collect {

class Collector {
 public:
  struct Setup {
    RunInfo run;
    wire::Settings settings;
    WindowOptions window;
    TickScale scale;
  };

  /// With no sink, everything is discarded.
  Collector(std::shared_ptr<store::BlockSink> sink, Setup setup);

  template <class T>
  T& add(std::unique_ptr<T> source) {
    return static_cast<T&>(*sources_.emplace_back(std::move(source)));
  }

  /// Does a round every few milliseconds, or when a source or one of `others` has input, until `goes_on` is false.
  void run(const std::function<void(std::vector<pollfd>&)>& others, const std::function<bool()>& goes_on);
  void do_round();
  /// Takes in the rest and completes the file. The loop may go on, but polls no source.
  void finish(const ExitStatus& exit);

  Target& target() { return target_; }
  [[nodiscard]] const Sources& sources() const { return sources_; }
  /// Whether any descriptor was ready when the latest round began.
  [[nodiscard]] bool has_input() const { return has_input_; }
  [[nodiscard]] bool is_finished() const { return is_finished_; }

 private:
  void flush();
  void check_frame_marker();
  void check_window();

  Target target_;
  Sources sources_;
  std::string capture_range_;
  Nanoseconds last_flush_{};
  Nanoseconds cpu_time_ = own_cpu_time();  ///< At that flush.
  bool has_input_ = false;
  bool is_finished_ = false;
};

}  // namespace frametap::inline collect
