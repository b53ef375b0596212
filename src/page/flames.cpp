#include "page/flames.h"

#include <nlohmann/json.hpp>

#include "analysis/stacks/blame.h"
#include "base/text.h"
#include "reports/frames/frame_slow.h"

namespace frametap::inline page {
namespace {

using nlohmann::json;

constexpr std::size_t most_run_nodes = 3000, most_frame_nodes = 200, most_flame_frames = 20;

json flame_name(const std::string& name, const std::string& place, Owner owner) {
  return {shortened(name, 120), shortened(place, 60),
          owner == Owner::app       ? "app"
          : owner == Owner::library ? "library"
                                    : "system"};
}

std::string place_of(const Function& function) {
  return function.file.empty() ? function.module : file_name(function.file);
}

/// The graphs of a page share their names.
class FlameNames {
 public:
  std::size_t number_of(const std::string& name, const std::string& place, Owner owner) {
    const auto [entry, is_new] = numbers_.try_emplace({name, place}, all.size());
    if (is_new) all.push_back(flame_name(name, place, owner));
    return entry->second;
  }

  json all = json::array();

 private:
  std::map<std::pair<std::string, std::string>, std::size_t> numbers_;
};

/// Each node has a time, which is its width, and the time that it is held against.
class Flame {
 public:
  void add(const std::vector<std::size_t>& names, double time, double before) {
    std::size_t at = 0;
    for (std::size_t depth = 0;; ++depth) {
      nodes_[at].time += time, nodes_[at].before += before;
      if (depth == names.size()) return;
      at = nodes_[at].children.try_emplace(names[depth], nodes_.size()).first->second;
      if (at == nodes_.size()) nodes_.emplace_back();
    }
  }

  /// The widest nodes as [depth, name, time, time before], each followed by its children.
  [[nodiscard]] json widest(std::size_t most) const {
    std::vector<double> times;
    for (const Node& node : nodes_) times.push_back(node.time);
    std::ranges::sort(times, std::greater());
    const double least = times.size() > most ? times[most] : 0;
    json all = json::array();
    for (std::vector<std::array<std::size_t, 3>> left = {{0, 0, 0}}; !left.empty();) {
      const auto [depth, name, at] = left.back();
      left.pop_back();
      all.push_back({depth, name, std::llround(nodes_[at].time), std::llround(nodes_[at].before)});
      const std::size_t first = left.size();
      for (const auto& [its_name, child] : nodes_[at].children) {
        if (nodes_[child].time > least) left.push_back({depth + 1, its_name, child});
      }
      std::ranges::stable_sort(std::span(left).subspan(first), {},
                               [this](const auto& each) { return nodes_[each[2]].time; });
    }
    return all;
  }

 private:
  struct Node {
    double time = 0, before = 0;
    std::map<std::size_t, std::size_t> children;
  };
  std::vector<Node> nodes_{1};
};

}  // namespace

json describe_function(const Function& function) {
  return flame_name(function.name, place_of(function), function.owner);
}

json run_flames(const Analysis& analysis) {
  if (!has_rows_of<StackSample>(analysis.reader)) return {};
  const CallStacks& stacks = analysis.stacks();
  // A flame graph has functions, not lines. So that names count for only the nodes that are kept, they are numbered
  // last.
  const auto path_of = [&](StackId stack, NameId call) {
    std::vector<std::size_t> path;
    for (const StackFrame& frame : stacks.frames_of(stack, call)) path.push_back(index_of(frame.function));
    return path;
  };
  FlameNames names;
  const auto finish = [&](const Flame& flame, std::size_t most) {
    json nodes = flame.widest(most);
    for (json& node : nodes) {
      const Function& function = stacks[node[1].get<FunctionId>()];
      node[1] = names.number_of(function.name, place_of(function), function.owner);
    }
    return nodes;
  };

  Flame run;
  for (const auto& [stack, weight] : cpu_time_by_stack(analysis.reader, analysis.selection))
    run.add(path_of(stack, no_name), static_cast<double>(weight.time.count()), 0);
  json data = {{"run", finish(run, most_run_nodes)}, {"frames", json::object()}};

  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    const StreamStudy& study = analysis.study->of(*id);
    std::map<const FrameProfile*, Flame> normals;
    for (const std::uint32_t index :
         std::span(study.sample.slow).first(std::min(study.sample.slow.size(), most_flame_frames))) {
      if (analysis.study->profile_of({*id, index}) == nullptr) continue;
      const Suspect suspect = suspect_in(analysis, {*id, index});
      if (suspect.slow.samples.empty()) continue;
      const auto [normal, is_new] = normals.try_emplace(&suspect.normal);
      for (const StackTime& each : is_new ? time_by_stack(suspect.normal.samples) : std::vector<StackTime>())
        normal->second.add(path_of(each.stack, each.call), 0,
                           static_cast<double>(each.weight.time.count()) / static_cast<double>(suspect.normal.frames));
      Flame slow = normal->second;
      for (const StackTime& each : time_by_stack(suspect.slow.samples))
        slow.add(path_of(each.stack, each.call), static_cast<double>(each.weight.time.count()), 0);
      data["frames"][std::to_string(analysis.capture.streams[*id].frame_at(index))] = finish(slow, most_frame_nodes);
    }
  }
  data["names"] = std::move(names.all);
  return data;
}

json comparison_flame(const Comparison& comparison) {
  const Contrast& contrast = comparison.contrasts.front();
  if (contrast.functions.empty()) return {};
  std::map<std::string, std::size_t> numbers;
  std::vector<const std::string*> texts;
  Flame flame;
  for (const Side* side : {&comparison.sides.front(), &comparison.sides.back()}) {
    for (const Digest& run : side->runs) {
      const double scale =
          1 / static_cast<double>(side->runs.size()) / (contrast.functions_by_frame ? run.timed_frames : 1);
      for (const auto& [stack, time] : run.stacks) {
        std::vector<std::size_t> path;
        for (const std::string& name : stack) {
          path.push_back(numbers.try_emplace(name, texts.size()).first->second);
          if (path.back() == texts.size()) texts.push_back(&name);
        }
        side == &comparison.sides.front() ? flame.add(path, 0, time * scale) : flame.add(path, time * scale, 0);
      }
    }
  }
  FlameNames names;
  json nodes = flame.widest(most_run_nodes);
  for (json& node : nodes) node[1] = names.number_of(*texts.at(node[1].get<std::size_t>()), "", Owner::app);
  return {{"run", std::move(nodes)}, {"names", std::move(names.all)}, {"byFrame", contrast.functions_by_frame}};
}

}  // namespace frametap::inline page
