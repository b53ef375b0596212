#include "compare/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/text.h"

namespace frametap::inline compare {
namespace {

using Answer = Gate::Answer;

/// A CPU or GPU time below this part of the frame is mostly noise, and is judged as if it were this large.
constexpr double least_share_of_frame = 0.05;
/// An app that ends by itself may differ so much from run to run.
constexpr double shortest_whole_run = 0.9;

/// "Frame time", "frame_time" and "frame" are one name.
std::string loose_name(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](unsigned char c) { return std::isalnum(c) == 0; });
  return key.ends_with("time") ? key.substr(0, key.size() - 4) : key;
}

class GateKeeper {
 public:
  GateKeeper(const Comparison& comparison, double error_rate)
      : comparison_(comparison), contrast_(comparison.contrasts.front()), error_rate_(error_rate) {}

  void ask_by_default() {
    if (!ask_metric(metric::frame_time.name))
      add(Answer::not_measured, "there is no frame time to go by; name zones with --gate-on");
    for (const char* name : {metric::cpu_time.name, metric::gpu_time.name, isaac_gpu_time}) ask_metric(name, true);
  }

  /// A zone's name may have commas of its own, so the longest name that is known wins.
  void ask_list(const std::string& list) {
    const std::vector<std::string> parts = split(list, ',');
    for (auto first = parts.begin(); first != parts.end();) {
      auto last = parts.end();
      while (last != first && !ask_name(std::string(trim(join({first, last}, ","))))) --last;
      if (last == first) refuse_name(std::string(trim(*last++)));
      first = last;
    }
  }

  /// A script around the app may have hidden its crash.
  void check_lengths() {
    const Digest *longest = nullptr, *shortest = nullptr;
    for (const Side* side : {&comparison_.sides.front(), &comparison_.sides.back()}) {
      for (const Digest& run : side->runs) {
        if (longest == nullptr || run.frames > longest->frames) longest = &run;
        if (run.ended_early && (shortest == nullptr || run.frames < shortest->frames)) shortest = &run;
      }
    }
    if (shortest == nullptr || shortest->frames >= shortest_whole_run * longest->frames) return;
    add(Answer::not_measured,
        fmt::format("the app of {} ended after {:.0f} frames, where another run has {:.0f}; if it did not crash, lower "
                    "--num-frames",
                    shortest->path, shortest->frames, longest->frames));
  }

  /// A freeze that the app gets over by exiting looks like a slow shutdown, until the reference shows that it is new.
  void check_ends() {
    const auto longest = [](const Side& side) {
      return std::ranges::max_element(side.runs, {}, &Digest::frameless_end);
    };
    const Digest& run = *longest(comparison_.sides.back());
    if (run.frameless_end > 2 * std::max(1.0, longest(comparison_.sides.front())->frameless_end))
      add(Answer::not_measured, fmt::format("the app of {} went on for {:.1f} s after its last frame, far longer than "
                                            "the reference's; it may have frozen",
                                            run.path, run.frameless_end));
  }

  [[nodiscard]] Gate result() && {
    for (const Question& question : questions_) answer(question);
    if (clauses_.empty()) return {Answer::not_measured, "there is nothing to go by"};
    if (clauses_.rbegin()->first == Answer::undecided && contrast_.design.order == Design::Order::apart)
      add(Answer::undecided, "the two sides ran at different times, and `frametap bench --against` runs them in turns");
    return {clauses_.rbegin()->first, join(clauses_.rbegin()->second, "; ")};
  }

 private:
  struct Question {
    std::string name;
    Change change;  ///< A loss is positive.
    double threshold;
  };

  void add(Answer kind, std::string clause) { clauses_[kind].push_back(std::move(clause)); }

  bool ask_name(const std::string& name) {
    if (ask_zones(name)) return true;
    return !name.empty() &&
           (ask_metric(name) || (loose_name(name) == loose_name(metric::gpu_time.name) && ask_metric(isaac_gpu_time)));
  }

  void refuse_name(const std::string& name) {
    std::vector<std::string> known;
    for (const MetricRow& row : comparison_.metrics) known.push_back(row.name);
    for (std::size_t i = 0; i < std::min<std::size_t>(contrast_.zones.size(), 5000); ++i)
      known.push_back(comparison_.zones[contrast_.zones[i].row].zone->name);
    const std::string hint = suggestion(name, known);
    add(Answer::not_measured, fmt::format("the two sides share no metric or zone named '{}'{}", name,
                                          hint.empty() ? "" : fmt::format(" ({})", trim(hint))));
  }

  /// False if neither side has it.
  bool ask_metric(const std::string& name, bool may_be_small = false) {
    const auto row = std::ranges::find(comparison_.metrics, loose_name(name),
                                       [](const MetricRow& each) { return loose_name(each.name); });
    if (row == comparison_.metrics.end() || (!row->values.front() && !row->values.back())) return false;
    for (const Side* side : {&comparison_.sides.front(), &comparison_.sides.back()}) {
      for (const Digest& run : side->runs) {
        if (run.find(row->name) == nullptr)
          return add(Answer::not_measured, fmt::format("{} has no {}", run.path, row->name)), true;
      }
    }
    double threshold = comparison_.threshold;
    const double before = row->values.front().value_or(0), after = row->values.back().value_or(0);
    if (const Metric* frame = comparison_.sides.front().runs.front().find(metric::frame_time.name);
        may_be_small && frame != nullptr) {
      const double least = least_share_of_frame * frame->sample.value;
      if (std::max(before, after) <= threshold * least) return true;
      if (before > 0) threshold *= std::max(1.0, least / before);
    }
    ask(row->name, comparison_.judgement_of(row->name, contrast_)->change, threshold, row->id.is_rate());
    return true;
  }

  bool ask_zones(const std::string& name) {
    const auto is_named = [&](std::size_t row) { return comparison_.zones[row].zone->name == name; };
    bool is_known = false;
    for (const auto& [row, judgement] : contrast_.zones) {
      if (!is_named(row)) continue;
      if (!comparison_.mismatch.empty()) return add(Answer::not_measured, comparison_.mismatch), true;
      ask(name, judgement.change, comparison_.threshold, false), is_known = true;
    }
    for (const auto& [rows, side] : {std::pair(&contrast_.added, &comparison_.sides.front()),
                                     std::pair(&contrast_.removed, &comparison_.sides.back())}) {
      if (std::ranges::any_of(*rows, is_named))
        add(Answer::not_measured, fmt::format("{} has no {}", side->name, name)), is_known = true;
    }
    return is_known;
  }

  void ask(const std::string& name, const std::optional<Change>& change, double threshold, bool is_a_rate) {
    if (!change) return add(Answer::not_measured, name + " is 0 on one side");
    if (!change->error) return add(Answer::undecided, fmt::format("one run does not show how much {} varies", name));
    questions_.push_back({name, is_a_rate ? change->inverted() : *change, threshold});
  }

  /// A pass takes every answer. A failure takes any one, so for that the questions share the error rate.
  void answer(const Question& question) {
    const auto& [name, change, threshold] = question;
    const double loss = change.estimate, highest = change.highest(error_rate_);
    const double lowest = change.lowest(error_rate_ / static_cast<double>(questions_.size()));
    const double limit = std::log1p(threshold);
    const auto percent = [](double logarithm) { return 100 * std::expm1(std::min(logarithm, 30.0)); };
    const bool is_small = threshold > comparison_.threshold;
    const std::string allowed = fmt::format(", where {:.3g}% is allowed{}", 100 * threshold,
                                            is_small ? " for so small a part of the frame" : "");
    if (highest < limit) {
      add(Answer::passed, fmt::format("{} is at most {:+.1f}%{}", name, percent(highest), is_small ? allowed : ""));
    } else if (lowest > 0 && loss > limit) {
      add(Answer::failed, fmt::format("{} is {:.1f}% worse{}", name, percent(loss), allowed));
    } else {
      add(Answer::undecided, fmt::format("{} may be anything from {:+.1f}% to {:+.1f}% worse{}", name, percent(lowest),
                                         percent(highest), allowed));
    }
  }

  const Comparison& comparison_;
  const Contrast& contrast_;
  double error_rate_;
  std::vector<Question> questions_;
  std::map<Answer, std::vector<std::string>> clauses_;
};

}  // namespace

std::string_view name_of(Gate::Answer answer) {
  constexpr std::string_view names[] = {"passed", "undecided", "not measured", "failed"};
  return names[static_cast<std::size_t>(answer)];
}

Gate ask_gate(const Comparison& comparison, const std::vector<std::string>& lists, double error_rate) {
  if (comparison.contrasts.empty()) return {Answer::not_measured, "there is no reference to compare with"};
  for (const Side* side : {&comparison.sides.front(), &comparison.sides.back()}) {
    for (const Digest& run : side->runs) {
      if (run.flaw.exists()) return {Answer::not_measured, fmt::format("{} {}", run.path, run.flaw.predicate())};
    }
  }
  GateKeeper keeper(comparison, error_rate);
  keeper.check_lengths();
  keeper.check_ends();
  if (lists.empty()) keeper.ask_by_default();
  for (const std::string& list : lists) keeper.ask_list(list);
  return std::move(keeper).result();
}

Gate look_until_decided(std::size_t first_runs, const std::function<Gate(std::size_t, double)>& look) {
  constexpr double error_rate = 0.05 / 3;
  Gate gate = look(first_runs, error_rate);
  for (const std::size_t runs : {2 * fewest_gated_runs, 4 * fewest_gated_runs}) {
    if (gate.answer == Answer::undecided && runs > first_runs) gate = look(runs, error_rate);
  }
  return gate;
}

}  // namespace frametap::inline compare
