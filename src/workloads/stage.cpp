#include "workloads/stage.h"

#include <frametap/frametap.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "system/scheduler.h"

namespace frametap::inline workloads {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// Many times what the fastest GPUs need. It ends the search on a driver that does no work.
constexpr std::int64_t most_units = 1 << 20;

double clock_ms() { return Milliseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// Adds `sign` times the waits for a CPU that this process's threads have had so far.
void add_waits(Observed& seen, int sign) {
  const pid_t self = getpid();
  for (const pid_t thread : threads_of(self)) {
    if (const std::optional<SchedulerStatistics> statistics = read_scheduler_statistics(self, thread))
      (thread == self ? seen.own_wait : seen.drivers_wait) += sign * Milliseconds(statistics->runnable).count();
  }
}

}  // namespace

/// Whatever else the machine does can only add time, so the least of a few tries is the truest.
double Stage::quickest_time_for(std::int64_t amount) {
  double least = INFINITY;
  for (int tries = 0; tries < 4; ++tries) {
    const double start = clock_ms();
    renderer.work(amount);
    renderer.submit();
    // If a fence were signalled too soon, the search would pile up enough work to hang the GPU.
    renderer.drain();
    least = std::min(least, clock_ms() - start);
    end_frame();
  }
  return least;
}

void Stage::calibrate() {
  const double round_trip = std::min(quickest_time_for(1), quickest_time_for(1));
  // A GPU raises its clock once it has work, so this goes on for a while after it first gets the time right.
  constexpr int rounds_when_near = 8;
  for (int rounds = 0; rounds < rounds_when_near && units < most_units;) {
    const double time = quickest_time_for(2 * units) - round_trip;
    const double factor = 2 * portion_ms / std::max(time, portion_ms / 4);
    units = std::clamp<std::int64_t>(std::llround(static_cast<double>(units) * factor), 1, most_units);
    if (factor < 4) ++rounds;
  }
  renderer.check_errors();
}

void Stage::draw_spare_frames(int count) {
  for (; count > 0; --count) {
    if (!has_window_) renderer.work(1), lap("spare", [this] { finish(); });
    end_frame();
  }
}

Observed Stage::run(void (*workload)(Stage&)) {
  seen = {};
  add_waits(seen, -1);
  draw_spare_frames(1);
  seen.frame_times.clear();
  seen.first_frame = frames_ + 1;
  workload(*this);
  add_waits(seen, 1);
  Observed result = seen;
  if (!has_window_) renderer.wait();
  // The recorder reads a frame's GPU times a frame or two later.
  draw_spare_frames(3);
  if (!has_window_) result.round_trip = median(seen.laps.at("spare"));
  renderer.check_errors();
  return result;
}

void Stage::work(int portions) {
  for (; portions > 0; --portions) renderer.work(units);
}

void Stage::finish() {
  renderer.submit();
  renderer.wait();
}

void Stage::end_frame() {
  has_window_ ? renderer.present() : frametap_frame_mark();
  ++frames_;
  const double now = clock_ms();
  seen.frame_times.push_back(now - std::exchange(frame_began_, now));
  tell_of_progress();
}

void Stage::tell_of_progress() {
  constexpr double interval_ms = 200;
  if (frame_began_ - last_progress_ < interval_ms) return;
  last_progress_ = frame_began_;
  on_progress_();
}

void Stage::lap(const std::string& name, const std::function<void()>& part) {
  const double start = clock_ms();
  part();
  const double time = clock_ms() - start;
  seen.laps[name].push_back(time);
}

void spin_for(double milliseconds) {
  for (const double end = clock_ms() + milliseconds; clock_ms() < end;) {
  }
}

void sleep_for(double milliseconds) { std::this_thread::sleep_for(Milliseconds(milliseconds)); }

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(std::lround(share * static_cast<double>(values.size() - 1)));
}

}  // namespace frametap::inline workloads
