#include "import/chrome/pairs.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/diagnostics.h"

namespace frametap::chrome {
namespace {

constexpr std::size_t most_open = 1 << 18;
constexpr std::size_t deepest_search = 256;
constexpr std::int64_t most_lanes = 1000;
constexpr std::int64_t first_lane = first_made_up_id + (1 << 20);

/// Tasks that run at the same time each get a thread of their own, so that one is not taken to be inside another.
class Lanes {
 public:
  std::int64_t take() {
    if (free_.empty()) return count_++ % most_lanes;
    return free_.extract(free_.begin()).value();
  }
  void give_back(std::int64_t lane) { free_.insert(lane); }

 private:
  std::int64_t count_ = 0;
  std::set<std::int64_t> free_;
};

}  // namespace

void Pairs::add(ThreadId thread, Nanoseconds time, NameId name, std::string_view text,
                std::optional<std::uint64_t> task) {
  const auto hash = static_cast<std::uint32_t>(text.empty() ? 0 : std::hash<std::string_view>()(text) | 1);
  Edge edge{
      time, task.value_or(index_of(thread)), name != no_name ? ++begun_ : 0, name, thread, hash, task.has_value()};
  const auto stack = open_in_file_.try_emplace({edge.is_async, edge.owner}).first;
  std::vector<std::uint64_t>& open = stack->second;
  if (name != no_name && count_open_in_file_ < most_open) {
    open.push_back(edge.number), ++count_open_in_file_;
  } else if (name == no_name && !open.empty()) {
    edge.number = open.back(), open.pop_back(), --count_open_in_file_;
  }
  if (edge.is_async && open.empty()) open_in_file_.erase(stack);
  edges_.add(edge);
}

/// The latest with the same name, or else the latest. Where equal times leave the order open, the file's own decides.
std::size_t Pairs::partner_of(const Edge& end, const std::vector<Edge>& open) {
  std::optional<std::size_t> latest;
  for (std::size_t place = open.size(); place-- > 0 && open.size() - place <= deepest_search;) {
    const Edge& begin = open[place];
    if (end.text_hash != 0 && begin.text_hash != end.text_hash) continue;
    if (latest && open[*latest].time != begin.time && open[*latest].time != end.time) break;
    if (begin.number == end.number) return place;
    if (!latest || open[*latest].time != begin.time) latest = place;
  }
  return latest.value_or(open.size() - 1);
}

void Pairs::give_to(EventSorter& sorter) && {
  Dictionary& dictionary = sorter.dictionary;
  std::map<StackKey, std::vector<Edge>> stacks;
  std::map<std::int64_t, Lanes> lanes;
  const auto thread_for = [&](const Edge& begin, const std::vector<Edge>& stack) {
    if (!begin.is_async || !stack.empty()) return stack.empty() ? begin.thread : stack.back().thread;
    const std::int64_t pid = dictionary.threads()[begin.thread].pid, lane = lanes[pid].take();
    dictionary.name_thread(pid, first_lane + lane, fmt::format("async {}", lane + 1));
    return dictionary.thread(pid, first_lane + lane);
  };
  std::uint64_t open = 0;
  while (const Edge* edge = edges_.next()) {
    const auto entry = stacks.try_emplace({edge->is_async, edge->owner}).first;
    std::vector<Edge>& stack = entry->second;
    if (edge->name != no_name && open < most_open) {
      const ThreadId thread = thread_for(*edge, stack);
      stack.emplace_back(*edge).thread = thread;
      ++open;
    } else if (edge->name == no_name && !stack.empty()) {
      const auto begin = stack.begin() + static_cast<std::ptrdiff_t>(partner_of(*edge, stack));
      const Thread& thread = dictionary.threads()[begin->thread];
      sorter.add(Span{begin->time, edge->time - begin->time, begin->name, begin->thread});
      stack.erase(begin);
      --open;
      if (edge->is_async && stack.empty()) lanes[thread.pid].give_back(thread.tid - first_lane);
    } else {
      ++unpaired_;
    }
    if (edge->is_async && stack.empty()) stacks.erase(entry);
  }
  if (open + unpaired_ > 0)
    sorter.warn({diagnostics::unpaired_events, open + unpaired_,
                 fmt::format("The reports leave out {} of which the trace has only the beginning or only the end.",
                             counted(open + unpaired_, "zone"))});
}

}  // namespace frametap::chrome
