// wait_sum: where each thread waits, for what, and who ends the wait.
#include <fmt/format.h>

#include <algorithm>

#include "reports/devices.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

/// The stacks that were taken at slow calls.
class CallSites {
 public:
  explicit CallSites(const CaptureReader& reader) {
    for_each_row<StackSample>(reader, [this](const StackSample& sample) {
      if (sample.kind == StackSample::Kind::call) sites_.push_back({sample.time, sample.thread, sample.stack});
    });
    std::ranges::sort(sites_, {}, &Site::key);
  }

  [[nodiscard]] StackId of(const Wait& wait) const {
    const auto next = std::ranges::upper_bound(sites_, std::pair(wait.span.thread, wait.span.start), {}, &Site::key);
    return next != sites_.begin() && wait.inside == no_name &&
                   std::prev(next)->key() == std::pair(wait.span.thread, wait.span.start)
               ? std::prev(next)->stack
               : no_stack;
  }

 private:
  struct Site {
    Nanoseconds time;
    ThreadId thread;
    StackId stack;
    [[nodiscard]] std::pair<ThreadId, Nanoseconds> key() const { return {thread, time}; }
  };
  std::vector<Site> sites_;
};

/// An app that starts a thread for each job has any number with one name. They count as the first of them.
class Namesakes {
 public:
  explicit Namesakes(const Capture& capture) : capture_(capture) {
    constexpr std::size_t most_apart = 32;
    std::map<std::pair<ProcessId, std::string_view>, std::set<ThreadId>> all;
    for (const ThreadId id : capture.threads.ids()) {
      const Thread& thread = capture.threads[id];
      first_.add(id);
      if (thread.tid != thread.pid) all[{thread.process, thread.name}].insert(id);
    }
    for (const auto& [name, ids] : all) {
      if (ids.size() <= most_apart) continue;
      for (const ThreadId id : ids) first_[id] = *ids.begin();
      names_[*ids.begin()] = describe_threads(capture, ids);
    }
  }

  [[nodiscard]] ThreadId first_of(ThreadId id) const { return first_[id]; }
  [[nodiscard]] std::string describe(ThreadId first) const {
    return names_.contains(first) ? names_.at(first) : describe_thread(capture_, first);
  }

 private:
  const Capture& capture_;
  ById<ThreadId, ThreadId> first_;
  std::map<ThreadId, std::string> names_;
};

struct WaitPlace {
  ThreadId thread;
  NameId call, inside, object;
  std::optional<StackFrame> frame;
  Wait::End end;
  ThreadId waker;
  auto operator<=>(const WaitPlace&) const = default;
};

std::map<WaitPlace, Amount> sum_waits(const Analysis& analysis, const Namesakes& threads) {
  std::map<WaitPlace, Amount> sums;
  if (!has_rows_of<Wait>(analysis.reader)) return sums;
  const CallSites sites(analysis.reader);
  std::unordered_map<StackId, StackFrame> own_frames;
  for_each_row<Wait>(analysis.reader, [&](const Wait& wait) {
    if (wait.end == Wait::End::start || !analysis.selection.keeps(wait)) return;
    WaitPlace place{threads.first_of(wait.span.thread),
                    wait.span.name,
                    wait.inside,
                    wait.object,
                    {},
                    std::min(wait.end, Wait::End::signal),
                    wait.has_waker() ? threads.first_of(wait.waker) : ThreadId{}};
    if (const StackId stack = sites.of(wait); stack != no_stack) {
      const auto [entry, is_new] = own_frames.try_emplace(stack);
      if (is_new) entry->second = analysis.stacks().call_site(stack);
      if (entry->second.function != CallStacks::cut) place.frame = entry->second;
    }
    Amount& sum = sums[place];
    sum = {sum.time + wait.span.duration, sum.count + 1};
  });
  return sums;
}

/// Short waits have no stack. They go to the function in which the thread waits for that object, if there is only one.
void place_short_waits(std::map<WaitPlace, Amount>& sums) {
  const auto object_of = [](const WaitPlace& it) { return std::tuple(it.thread, it.call, it.inside, it.object); };
  for (auto first = sums.begin(); first != sums.end();) {
    const auto last =
        std::find_if(first, sums.end(), [&](const auto& it) { return object_of(it.first) != object_of(first->first); });
    const auto named = std::find_if(first, last, [](const auto& it) { return it.first.frame.has_value(); });
    const bool has_one = named != last && named->first.frame == std::prev(last)->first.frame;
    for (const std::optional<StackFrame> frame = has_one ? named->first.frame : std::nullopt;
         frame && !first->first.frame;) {
      auto [place, amount] = std::pair<WaitPlace, Amount>(*first);
      place.frame = frame;
      Amount& sum = sums[place];
      sum = {sum.time + amount.time, sum.count + amount.count};
      first = sums.erase(first);
    }
    first = last;
  }
}

Table make_wait_sum(const Analysis& analysis) {
  const Namesakes threads(analysis.capture);
  std::map<WaitPlace, Amount> sums = sum_waits(analysis, threads);
  place_short_waits(sums);
  std::vector<std::pair<WaitPlace, Amount>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second.time; });
  auto next_row = [&analysis, threads, ranked = std::move(ranked), next = std::size_t{0}](Row& row) mutable {
    if (next == ranked.size()) return false;
    const auto& [place, amount] = ranked[next++];
    const Capture& capture = analysis.capture;
    const auto text_of = [&](NameId name) { return name != no_name ? Cell(capture.names[name].text) : Cell(); };
    row = {to_cell(amount.time),
           to_cell(amount.count),
           threads.describe(place.thread),
           text_of(place.call),
           place.frame ? Cell(analysis.stacks()[place.frame->function].name) : text_of(place.inside),
           text_of(place.object),
           place.end == Wait::End::signal ? threads.describe(place.waker) : std::string(name_of(place.end)),
           place.frame ? if_known(analysis.stacks().location_of(*place.frame)) : Cell()};
    return true;
  };
  return {.columns = {{"Total Time", Quantity::time},
                      {"Num Calls", Quantity::count},
                      {"Thread", Quantity::text},
                      {"Call", Quantity::text},
                      {"Function", Quantity::text},
                      {"Object", Quantity::text, Column::Overflow::cut_at_start},
                      {"Woken By", Quantity::text},
                      {"Location", Quantity::text}},
          .next_row = std::move(next_row),
          .notes = {"Function is n/a for waits too short to have a stack, and Location for code that was built without "
                    "-g. Object is n/a for a sleep, a join and a poll that timed out."}};
}

std::string why_no_thread_waits(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const bool is_filtered = !analysis.filter.as_typed.empty() && has_rows_of<Wait>(analysis.reader);
  return fmt::format("no waits in {}: {}", capture.path,
                     capture.is_imported() ? "the file does not say who woke whom. `frametap profile` records that."
                     : !capture.has_traced("osrt") ? "osrt was not in --trace."
                     : is_filtered                 ? "none passes the filter. Widen it or leave it out."
                                                   : "none was recorded.");
}

}  // namespace

extern const Report wait_sum{
    "wait_sum",
    "Waits",
    Report::Kind::summary,
    needs::nothing,
    make_wait_sum,
    why_no_thread_waits,
    "A row for each place where a thread waits, and for each way in which that wait ends. It includes idle threads.\n"
    "Object is the lock or the descriptor. Woken By is the thread that ended the wait, or else timer, outside or "
    "unknown.\n"
    "outside stands for a device, or for a process that is not recorded.",
    "",
    20};

}  // namespace frametap::inline reports
