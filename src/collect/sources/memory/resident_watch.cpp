#include "collect/sources/memory/resident_watch.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "system/scheduler.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

/// A process takes several times as long to fill a hundred megabytes.
constexpr Nanoseconds between_size_readings = 10ms;
/// Small changes are written no more often than this.
constexpr Nanoseconds between_small_changes = 100ms;
/// Reading takes at most a fiftieth of the collector's time.
constexpr int rest_after_sizes = 50;
/// A shell or a small daemon beside the app is not worth the cost of proportional sizes.
constexpr std::int64_t small_process = 16 << 20;
/// The kernel's counts are kept for each CPU or thread, and are a little off.
constexpr std::int64_t smallest_spike = 1 << 20;

}  // namespace

void ResidentWatch::add(ProcessId process, pid_t pid) {
  processes_[process] = {pid};
  next_reading_ = {};
}

std::vector<ResidentWatch::Change> ResidentWatch::add_peak(ProcessId id, std::int64_t peak) {
  const auto found = processes_.find(id);
  // What a child of one moment has is mostly its parent's.
  if (found == processes_.end() || found->second.counted == 0) return {};
  Process& process = found->second;
  if (peak <= std::max(process.size.peak, process.size.now + smallest_spike)) return {};
  process.size.peak = peak;
  return {{id, process.counted + peak - process.size.now}, {id, process.counted}};
}

std::vector<ResidentWatch::Change> ResidentWatch::read(Nanoseconds time, bool is_urgent) {
  if (time < next_reading_ && !is_urgent) return {};
  const Nanoseconds cpu_time = own_cpu_time();
  std::map<ProcessId, ResidentSize> sizes;
  std::int64_t sum = 0;
  std::int64_t largest = 0;
  for (const auto& [id, process] : processes_) {
    const std::optional<ResidentSize> size = resident_size(process.pid);
    if (!size) continue;
    sizes[id] = *size;
    sum += size->now;
    largest = std::max(largest, size->now);
  }
  const bool may_share_much = sum - largest > std::max(small_process, largest / 20);

  const Nanoseconds cost = own_cpu_time() - cpu_time;
  next_reading_ = time + std::max(between_size_readings, cost * rest_after_sizes);
  // The highest sum cannot grow by a tenth very often.
  const bool must_rest = may_share_much && time < rest_until_ && sum < highest_sum_ + highest_sum_ / 10;
  if (!must_rest) highest_sum_ = std::max(highest_sum_, sum);
  const bool writes_all = is_urgent || time >= next_full_reading_;
  if (writes_all) next_full_reading_ = time + between_small_changes;

  std::vector<Change> falls, spikes, rises;
  for (auto& [id, process] : processes_) {
    const auto size = sizes.find(id);
    // An ended process keeps its figure for the end of the run, unless its pages may now count for others.
    if (size == sizes.end() && (sum < small_process || process.counted == 0)) continue;
    const ResidentSize now = size != sizes.end() ? size->second : ResidentSize{};
    // Meanwhile it is not known whose pages a process has gained, but a spike that is over shows all the same.
    if (must_rest && size != sizes.end()) {
      if (now.peak > now.now + smallest_spike) {
        const std::vector<Change> spike = add_peak(id, now.peak);
        spikes.insert(spikes.end(), spike.begin(), spike.end());
      }
      continue;
    }
    const bool is_much_the_same =
        std::abs(now.now - process.size.now) < smallest_spike && now.peak - process.size.peak < smallest_spike;
    if (is_much_the_same && !writes_all && !may_share_much) continue;
    std::optional<std::int64_t> share = may_share_much && now.now > 0 ? proportional_bytes(process.pid) : now.now;
    // It may have ended since its size was read, and its pages would then count twice.
    if (!share) share = std::min(now.now, resident_size(process.pid).value_or(ResidentSize{}).now);
    const std::int64_t counted = *share;
    // A spike is taken to be of pages that the process had to itself.
    const ResidentSize before = std::exchange(process.size, now);
    if (now.peak > std::max(before.peak, now.now + smallest_spike)) {
      const std::int64_t lower = std::min(counted, process.counted);
      spikes.insert(spikes.end(), {{id, counted + now.peak - now.now}, {id, lower}});
    }
    (counted < process.counted ? falls : rises).push_back({id, counted});
    process.counted = counted;
  }
  if (may_share_much && !must_rest) rest_until_ = time + (own_cpu_time() - cpu_time) * rest_after_sizes;
  falls.insert(falls.end(), spikes.begin(), spikes.end());
  falls.insert(falls.end(), rises.begin(), rises.end());
  return falls;
}

}  // namespace frametap::inline collect
