// A simulator's viewer presents from a thread of its own, while the main thread steps at another rate. The steps show
// in the main thread's sleeps, if it paces itself, or else in the lines of Python that its stack samples are at.
#include <fmt/format.h>

#include <map>
#include <optional>

#include "base/text.h"
#include "import/loops.h"

namespace frametap::inline importers {
namespace {

/// A stack sample, with the time that it stands for.
struct Sighting {
  Nanoseconds time{};
  StackId stack = no_stack;
  std::uint32_t microseconds = 0;
};

struct MainThread {
  Nanoseconds last_present{};
  std::size_t sampled_sleeps = 0;
  std::vector<Sighting> sightings;
  std::map<NameId, Presents> sleeps;
};

/// The main threads that leave the presenting to another thread.
std::map<ThreadId, MainThread> main_threads_beside_viewers(const Capture& capture) {
  std::map<ProcessId, Nanoseconds> last_presents;
  ById<ThreadId, bool> presents_any(capture.threads.size());
  for (const FrameStream& stream : capture.streams) {
    if (stream.presents.size() < fewest_steps) continue;
    for (const ThreadId thread : stream.presents.threads()) presents_any[thread] = true;
    Nanoseconds& last = last_presents[capture.threads[stream.presents.back().thread].process];
    last = std::max(last, stream.presents.back().end);
  }
  std::map<ThreadId, MainThread> threads;
  for (const ThreadId id : capture.threads.ids()) {
    const Thread& thread = capture.threads[id];
    if (thread.tid == thread.pid && !presents_any[id] && last_presents.contains(thread.process))
      threads[id].last_present = last_presents[thread.process];
  }
  return threads;
}

/// The median time of a step, if the steps go on for most of the viewer's remaining time, and the upper quartile of
/// their times is at most `spread` times the lower.
std::optional<Nanoseconds> even_step_of(const Presents& presents, const MainThread& thread, double spread) {
  const std::vector<Nanoseconds>& ends = presents.ends();
  if (ends.size() <= fewest_steps || (ends.back() - ends.front()) * 2 < thread.last_present - ends.front())
    return std::nullopt;
  std::vector<Nanoseconds> times;
  for (std::size_t at = 1; at < ends.size(); ++at) times.push_back(ends[at] - ends[at - 1]);
  const Nanoseconds median = quartile_of(times, 2);
  const bool is_even = quartile_of(times, 3) <= quartile_of(times, 1) * spread &&
                       median * std::ssize(times) * 2 > ends.back() - ends.front();
  return is_even ? std::optional(median) : std::nullopt;
}

/// A thread that does next to nothing between its sleeps is only polling.
std::optional<Loop> loop_of_sleeps(const Capture& capture, MainThread& thread) {
  std::optional<Loop> best;
  for (auto& [name, sleeps] : thread.sleeps) {
    sleeps.sort_by_end();
    // If late steps often skip their sleep, the count would be too low.
    const std::optional<Nanoseconds> step = even_step_of(sleeps, thread, 1.75);
    if (!step || (best && best->ends.size() > sleeps.size())) continue;
    std::vector<Nanoseconds> work;
    for (std::size_t at = 1; at < sleeps.size(); ++at) work.push_back(sleeps[at].start - sleeps[at - 1].end);
    if (quartile_of(work, 1) >= std::max<Nanoseconds>(*step / 100, std::chrono::microseconds(100)))
      best = Loop{capture.names[name].text, 1, std::move(sleeps)};
  }
  return best;
}

/// Which lines of Python each stack is in.
class PythonLines {
 public:
  explicit PythonLines(const CaptureReader& reader) {
    std::map<ModuleId, bool> is_python;
    for_each_row<CodeModule>(reader,
                             [&](const CodeModule& row) { is_python[row.id] = row.kind == CodeModule::Kind::python; });
    if (std::ranges::none_of(is_python, [](const auto& module) { return module.second; })) return;
    std::vector<bool> is_in_python;
    for_each_row<CodeAddress>(reader, [&](const CodeAddress& row) { is_in_python.push_back(is_python[row.module]); });
    std::vector<std::uint32_t> line_at(is_in_python.size(), none);
    std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> known;
    for_each_row<CodeName>(reader, [&](const CodeName& row) {
      if (index_of(row.address) >= line_at.size() || !is_in_python[index_of(row.address)] || row.line == 0) return;
      const auto [entry, is_new] = known.try_emplace({row.file, row.line}, static_cast<std::uint32_t>(names_.size()));
      if (is_new) names_.push_back(fmt::format("{}:{}", file_name(row.file), row.line));
      line_at[index_of(row.address)] = entry->second;
    });
    for_each_row<StackNode>(reader, [&](const StackNode& row) {
      nodes_.push_back({index_of(row.caller) < nodes_.size() ? index_of(row.caller) : none,
                        index_of(row.address) < line_at.size() ? line_at[index_of(row.address)] : none});
    });
  }

  [[nodiscard]] bool empty() const { return names_.empty(); }
  [[nodiscard]] const std::string& name_of(std::uint32_t line) const { return names_[line]; }

  /// The lines with the most samples, but for those that the thread hardly ever leaves.
  [[nodiscard]] std::vector<std::uint32_t> hottest(std::span<const Sighting> sightings) const {
    std::vector<std::size_t> in_node(nodes_.size()), in_line(names_.size());
    for (const Sighting& each : sightings) {
      if (index_of(each.stack) < nodes_.size()) ++in_node[index_of(each.stack)];
    }
    for (std::size_t at = nodes_.size(); at-- > 0;) {
      if (nodes_[at].caller != none) in_node[nodes_[at].caller] += in_node[at];
      if (nodes_[at].line != none) in_line[nodes_[at].line] += in_node[at];
    }
    std::vector<std::uint32_t> lines;
    for (std::uint32_t line = 0; line < in_line.size(); ++line) {
      if (in_line[line] >= 2 * fewest_steps && in_line[line] * 50 < sightings.size() * 49) lines.push_back(line);
    }
    std::ranges::stable_sort(lines, std::greater(), [&](std::uint32_t line) { return in_line[line]; });
    lines.resize(std::min<std::size_t>(lines.size(), 24));
    return lines;
  }

  /// By stack, whether it is in that line.
  [[nodiscard]] std::vector<bool> stacks_in(std::uint32_t line) const {
    std::vector<bool> is_in;
    for (const Node& node : nodes_) is_in.push_back(node.line == line || (node.caller != none && is_in[node.caller]));
    return is_in;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  struct Node {
    std::uint32_t caller, line;
  };

  std::vector<Node> nodes_;
  std::vector<std::string> names_;
};

/// When the thread left a line. It is empty unless the stays in the line and out of it nearly all have two samples
/// or more. Otherwise some would fall between two samples, and the count would be too low.
Presents exits_from(const std::vector<bool>& is_in, ThreadId id, const MainThread& thread, Nanoseconds period) {
  Presents exits;
  std::vector<Nanoseconds> stays[2];
  bool was_in = false;
  Nanoseconds stay{};
  for (const Sighting& each : thread.sightings) {
    if (index_of(each.stack) >= is_in.size()) continue;
    if (is_in[index_of(each.stack)] != was_in) {
      stays[was_in ? 1 : 0].push_back(std::exchange(stay, {}));
      if (was_in) exits.push_back({id, each.time, each.time});
      was_in = !was_in;
    }
    stay += std::chrono::microseconds(each.microseconds);
  }
  const std::optional<Nanoseconds> step = even_step_of(exits, thread, 3);
  if (!step || std::min(quartile_of(stays[0], 2), quartile_of(stays[1], 2)) * 25 < *step) return {};
  const auto is_long = [period](const std::vector<Nanoseconds>& times) {
    return 10 * std::ranges::count_if(times, [period](Nanoseconds time) { return time < period * 3 / 2; }) <=
           std::ssize(times);
  };
  return is_long(stays[0]) && is_long(stays[1]) ? exits : Presents{};
}

std::optional<Loop> loop_of_lines(const PythonLines& lines, ThreadId id, MainThread& thread, Nanoseconds period) {
  std::ranges::stable_sort(thread.sightings, {}, &Sighting::time);
  std::optional<Loop> best;
  for (const std::uint32_t line : lines.hottest(thread.sightings)) {
    Presents exits = exits_from(lines.stacks_in(line), id, thread, period);
    if (exits.size() > (best ? best->ends.size() * 5 / 4 : 0)) best = Loop{lines.name_of(line), 1, std::move(exits)};
  }
  return best;
}

void read_sleeps(const CaptureReader& reader, const ById<NameId, bool>& sleeps,
                 std::map<ThreadId, MainThread>& threads) {
  const BatchSource next = reader.spans();
  for (SpanBatch batch; next(batch);) {
    const auto thread = threads.find(batch.thread);
    for (std::size_t row = 0; thread != threads.end() && row < batch.size(); ++row) {
      if (sleeps[batch.names[row]] && batch.inside[row] == no_name)
        thread->second.sleeps[batch.names[row]].push_back(
            {batch.thread, batch.starts[row], batch.starts[row] + batch.durations[row]});
    }
  }
}

}  // namespace

std::vector<Loop> find_loops_beside_viewers(const CaptureReader& reader) {
  const Capture& capture = reader.capture();
  std::map<ThreadId, MainThread> threads = main_threads_beside_viewers(capture);
  if (threads.empty()) return {};
  const PythonLines lines(reader);
  ById<NameId, bool> sleeps;
  // Before 3.11, Python sleeps in select.
  for (const Name& name : capture.names) sleeps.add(is_sleep(name) || (!lines.empty() && name.text == "select"));
  if (lines.empty() && std::ranges::count(sleeps, true) == 0) return {};

  // The samples are far fewer than the calls, and say whether those are worth reading.
  bool any_sleeps = false;
  std::size_t room = 4'000'000;
  for_each_row<StackSample>(reader, [&](const StackSample& sample) {
    const auto thread = threads.find(sample.thread);
    if (thread == threads.end()) return;
    const bool is_call = sample.kind == StackSample::Kind::call;
    if (is_call && sample.call != no_name && sleeps[sample.call])
      any_sleeps = ++thread->second.sampled_sleeps >= fewest_steps / 2 || any_sleeps;
    if (lines.empty() || room == 0) return;
    --room;
    const std::int64_t microseconds = (is_call ? sample.duration : sample.weight).count() / 1000;
    thread->second.sightings.push_back(
        {sample.time, sample.stack, static_cast<std::uint32_t>(std::clamp<std::int64_t>(microseconds, 0, UINT32_MAX))});
  });
  if (any_sleeps) read_sleeps(reader, sleeps, threads);

  std::vector<Loop> loops;
  for (auto& [id, thread] : threads) {
    std::optional<Loop> loop = loop_of_sleeps(capture, thread);
    if (!loop && room > 0) loop = loop_of_lines(lines, id, thread, capture.run.sample_period);
    if (loop) loops.push_back(std::move(*loop));
  }
  return loops;
}

}  // namespace frametap::inline importers
