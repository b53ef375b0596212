// Where a workload runs: a renderer, an amount of work that suits its GPU, and the workload's own clocks.
#pragma once

#include <functional>
#include <vector>

#include "workloads/renderer.h"

namespace frametap::inline workloads {

/// What a workload knows of its own run, without any help from the recorder. Times are in milliseconds.
struct Observed {
  std::int64_t first_frame = 0;
  std::vector<double> frame_times;
  std::map<std::string, std::vector<double>> laps;  ///< Parts of frames that it timed, by name.
  Tally tally;
  /// How long threads were ready to run and had no CPU: the workload's, and all the driver's together. They are 0 if
  /// the kernel does not say.
  double own_wait = 0;
  double drivers_wait = 0;
  /// From the submission of next to no work until its fence, just before and after. It is long on a GPU that is shared.
  double round_trip = 0;
};

class Stage {
 public:
  /// How long the GPU takes for a portion of work.
  static constexpr double portion_ms = 2;

  /// `on_progress` is called a few times a second for as long as the driver's calls return.
  Stage(Renderer& chosen, bool has_window, std::function<void()> on_progress)
      : renderer(chosen), has_window_(has_window), on_progress_(std::move(on_progress)) {}

  /// Finds the units of a portion on this GPU, and warms the GPU up.
  void calibrate();

  Observed run(void (*workload)(Stage&));

  void work(int portions);
  /// Submits, and waits for the GPU.
  void finish();
  /// Presents if there is a window, and else calls frametap_frame_mark.
  void end_frame();

  /// Runs `part`, and notes how long it took.
  void lap(const std::string& name, const std::function<void()>& part);

  Renderer& renderer;
  std::int64_t units = 1;  ///< In a portion.
  Observed seen;           ///< Of the workload that is running.

 private:
  double quickest_time_for(std::int64_t amount);
  void draw_spare_frames(int count);
  void tell_of_progress();

  bool has_window_;
  std::function<void()> on_progress_;
  std::int64_t frames_ = 0;
  double frame_began_ = 0;
  double last_progress_ = 0;
};

/// Keeps the CPU busy until that much time has passed.
void spin_for(double milliseconds);
void sleep_for(double milliseconds);

/// The value below which that share of them lies. There must be some.
double quantile(std::vector<double> values, double share);
inline double median(const std::vector<double>& values) { return quantile(values, 0.5); }

}  // namespace frametap::inline workloads
