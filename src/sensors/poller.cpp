#include "sensors/poller.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "system/scheduler.h"

namespace frametap::inline sensors {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds shortest_rest = 100ms, longest_rest = 2s;
/// The thread rests so many times as long as it has worked, which keeps it well under 0.2% of a core.
constexpr int rest_for_work = 700;
constexpr int looks_before_replacing = 5, looks_before_telling = 20;

/// A library must not be taken apart while a thread is still inside it.
void skip_exit_handlers() {
  on_exit([](int status, void*) { std::fflush(nullptr), _exit(status); }, nullptr);
}

}  // namespace

struct SensorPoller::State : std::enable_shared_from_this<State> {
  struct Entry {
    SensorProbe probe;
    bool is_in_use = false, is_done = false, has_failed = false, has_blocked = false;
    int looks = 0;  ///< Since its use began.
  };

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Entry> entries;
  News news;
  int threads = 0;
  int current = 0;  ///< The number of the thread that is to go on.

  void start_thread() {
    try {
      std::thread(&State::run, shared_from_this(), current + 1).detach();
      ++threads, ++current;
    } catch (const std::system_error& error) {
      news.failed.push_back(fmt::format("the sensors (no thread could be started: {})", error.what()));
    }
  }

  void use(Entry& entry, std::unique_lock<std::mutex>& lock) {
    entry.is_in_use = true, entry.looks = 0;
    lock.unlock();
    Readings found;
    std::string failure;
    try {
      entry.probe.read(found);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    const Nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();
    lock.lock();
    entry.is_in_use = false, entry.is_done = entry.probe.is_for_once;
    for (auto& [id, value] : found.values) news.values.push_back({std::move(id), time, value});
    for (SensorProbe& probe : found.probes) entries.push_back({std::move(probe)});
    if (!found.power_mode.empty()) news.power_mode = found.power_mode;
    if (!failure.empty() && !std::exchange(entry.has_failed, true))
      news.failed.push_back(fmt::format("{} ({})", entry.probe.subject, failure));
  }

  void run(int number) {
    std::unique_lock lock(mutex);
    for (Nanoseconds worked = own_cpu_time(); number == current;) {
      const std::size_t known = entries.size();
      for (std::size_t at = 0; at < entries.size() && number == current; ++at) {
        if (!entries[at].is_in_use && !entries[at].is_done) use(entries[at], lock);
      }
      const Nanoseconds before = std::exchange(worked, own_cpu_time());
      const Nanoseconds rest = entries.size() > known ? 0ns : (worked - before) * rest_for_work;
      changed.wait_for(lock, std::clamp(rest, shortest_rest, longest_rest), [&] { return number != current; });
    }
    --threads;
    changed.notify_all();
  }
};

SensorPoller::SensorPoller(SensorProbe first) : state_(std::make_shared<State>()) {
  const std::lock_guard lock(state_->mutex);
  state_->entries.push_back({std::move(first)});
  state_->start_thread();
}

SensorPoller::~SensorPoller() {
  std::unique_lock lock(state_->mutex);
  ++state_->current;
  state_->changed.notify_all();
  if (!state_->changed.wait_for(lock, 50ms, [this] { return state_->threads == 0; })) skip_exit_handlers();
}

SensorPoller::News SensorPoller::take(bool is_last) {
  const std::lock_guard lock(state_->mutex);
  for (State::Entry& entry : state_->entries) {
    if (!entry.is_in_use) continue;
    if (++entry.looks == looks_before_replacing) state_->start_thread();
    if (entry.looks >= (is_last ? looks_before_replacing : looks_before_telling) &&
        !std::exchange(entry.has_blocked, true))
      state_->news.blocked.push_back(entry.probe.subject);
  }
  return std::exchange(state_->news, {});
}

}  // namespace frametap::inline sensors
