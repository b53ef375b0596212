#include "live/recent.h"

#include <fmt/format.h>

#include <algorithm>

namespace frametap::live {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_processes = 64;
constexpr std::size_t most_streams = 64;
constexpr std::size_t most_frames = 1024;
constexpr std::size_t most_unfinished = 4096;
/// Work is kept for a second, within these numbers.
constexpr std::size_t least_work = 2000;
constexpr std::size_t most_work = 50000;

}  // namespace

Process& Recent::process_of(const Thread& thread) {
  if (const auto known = processes_.find(thread.process); known != processes_.end()) return known->second;
  if (processes_.size() == most_processes)
    processes_.erase(
        std::ranges::min_element(processes_, {}, [](const auto& entry) { return entry.second.last_active; }));
  return processes_[thread.process] = {thread.pid, thread.program};
}

void Recent::add_frame(const Thread& thread, std::uint64_t surface, const std::string& marker, FrameEnd end) {
  Process& process = process_of(thread);
  process.last_active = std::max(process.last_active, end.time);
  if (process.streams.size() == most_streams && !process.streams.contains(surface))
    process.streams.erase(
        std::ranges::min_element(process.streams, {}, [](const auto& entry) { return entry.second.ends.back().time; }));
  Stream& stream = process.streams[surface];
  if (stream.frames++ == 0) {
    stream.number = ++stream_count_;
    stream.marker = marker;
    stream.name = fmt::format("{} #{}{}", thread.program, stream.number, marker.empty() ? "" : " (" + marker + ")");
  }
  stream.ends.insert(std::ranges::upper_bound(stream.ends, end.time, {}, &FrameEnd::time), end);
  if (stream.ends.size() > most_frames) stream.ends.pop_front();
}

void Recent::begin_batch(const Thread& thread, Nanoseconds issued) {
  Process& process = process_of(thread);
  process.last_active = std::max(process.last_active, issued);
  process.unfinished.insert(issued);
  if (process.unfinished.size() > most_unfinished) process.unfinished.erase(process.unfinished.begin());
}

void Recent::add_work(ProcessId id, Work work) {
  const auto found = processes_.find(id);
  if (found == processes_.end()) return;
  Process& process = found->second;
  const Nanoseconds issued = work.times.issued;
  if (const auto begun = process.unfinished.find(issued); work.label == 0 && begun != process.unfinished.end())
    process.unfinished.erase(begun);
  work.serial = ++work_count_;
  auto& all = process.work;
  all.emplace_hint(all.end(), issued, work);
  // The frame before the latest may be the last that is whole.
  Nanoseconds wanted = all.rbegin()->first - 1s;
  for (const auto& [surface, stream] : process.streams) {
    if (all.size() > least_work && stream.ends.size() > 4) wanted = std::min(wanted, stream.ends.rbegin()[4].time);
  }
  while (all.size() > most_work || (all.size() > least_work && all.begin()->first < wanted)) {
    process.forgotten = std::max(process.forgotten, all.begin()->first);
    all.erase(all.begin());
  }
}

}  // namespace frametap::live
