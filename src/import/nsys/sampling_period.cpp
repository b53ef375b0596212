#include "import/nsys/sampling_period.h"

#include "base/external_sorter.h"

namespace frametap::nsys {
namespace {

struct Moment {
  enum class Kind { switch_in, sample, switch_out };

  std::int64_t thread;
  Nanoseconds time;
  Kind kind;

  bool operator<(const Moment& other) const {
    return std::tie(thread, time, kind) < std::tie(other.thread, other.time, other.kind);
  }
};

}  // namespace

std::optional<Nanoseconds> sampling_period(const Source& source) {
  using enum Moment::Kind;
  ExternalSorter<Moment, std::less<>> moments;
  const auto add = [&](const Tables::Row& row, Moment::Kind kind) {
    const std::optional<std::int64_t> time = row.integer(0), thread = row.integer(1);
    if (time && thread && source.sorter.fits(Nanoseconds(*time), {})) moments.add({*thread, Nanoseconds(*time), kind});
  };
  source.tables.scan(composite_events, {"start", "globalTid", "cpuCycles"}, [&](const Tables::Row& row) {
    if (is_periodic(row.integer(2))) add(row, sample);
  });
  source.tables.scan("SCHED_EVENTS", {"start", "globalTid", "isSchedIn"}, [&](const Tables::Row& row) {
    if (const auto is_in = row.integer(2)) add(row, *is_in != 0 ? switch_in : switch_out);
  });

  ExternalSorter<Nanoseconds, std::less<>> gaps;
  std::uint64_t count = 0;
  Moment last{};
  bool has_sample = false;
  Nanoseconds running{};
  while (const Moment* next = moments.next()) {
    has_sample = has_sample && next->thread == last.thread;
    if (has_sample && last.kind != switch_out) running += next->time - last.time;
    last = *next;
    if (last.kind != sample) continue;
    if (running > Nanoseconds{} && running <= std::chrono::seconds(1) && has_sample) gaps.add(running), ++count;
    has_sample = true;
    running = {};
  }
  if (count == 0) return std::nullopt;
  for (std::uint64_t below = (count - 1) / 2; below > 0; --below) gaps.next();
  return *gaps.next();
}

}  // namespace frametap::nsys
