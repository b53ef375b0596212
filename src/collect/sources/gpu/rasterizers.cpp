#include "collect/sources/gpu/rasterizers.h"

#include <algorithm>

#include "model/measures.h"

namespace frametap::inline collect {

void Rasterizers::History::add(Point point) {
  // A batch's timestamps are read within a few frames.
  constexpr std::size_t most_points = 8192;
  if (points.size() == most_points) points.pop_front();
  points.push_back(point);
}

Nanoseconds Rasterizers::History::at(Nanoseconds time) const {
  const auto next = std::ranges::upper_bound(points, time, {}, &Point::time);
  if (next == points.begin()) return points.empty() ? Nanoseconds{} : next->total;
  const Point& before = *std::prev(next);
  if (next == points.end()) return before.total + (is_at_work ? time - before.time : Nanoseconds{});
  return before.total + in_proportion(next->total - before.total, time - before.time, next->time - before.time);
}

void Rasterizers::add_switch(pid_t pid, pid_t tid, Nanoseconds time, bool is_at_work) {
  History& history = processes_[pid][tid];
  if (is_at_work != history.is_at_work) history.add({time, history.at(time)});
  history.is_at_work = is_at_work;
}

void Rasterizers::add_reading(pid_t pid, pid_t tid, Nanoseconds time, Nanoseconds at_work) {
  History& history = processes_[pid][tid];
  // The scheduler counts a stretch late, so what does not fit since the last reading was done before it.
  for (auto earlier = history.points.rbegin();
       earlier != history.points.rend() && at_work - earlier->total > time - earlier->time; ++earlier)
    earlier->total = at_work - (time - earlier->time);
  history.add({time, at_work});
}

void Rasterizers::forget(pid_t pid, pid_t tid) {
  const auto process = processes_.find(pid);
  if (process != processes_.end() && process->second.erase(tid) > 0 && process->second.empty())
    processes_.erase(process);
}

Nanoseconds Rasterizers::at_work(pid_t pid, Nanoseconds from, Nanoseconds to) const {
  Nanoseconds most{};
  if (const auto process = processes_.find(pid); process != processes_.end() && from < to) {
    for (const auto& [tid, history] : process->second) most = std::max(most, history.at(to) - history.at(from));
  }
  return std::min(most, std::max(Nanoseconds{}, to - from));
}

}  // namespace frametap::inline collect
