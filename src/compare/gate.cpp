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
  std::erase_if(key, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; });
  return key.ends_with("time") ? key.substr(0, key.size() - 4) : key;
}

class GateKeeper {
 public:
  GateKeeper(const Comparison& comparison, double error_rate)
      : comparison_(comparison), contrast_(comparison.contrasts.front()), error_rate_(error_rate) {}

  void ask_by_default() {
    if (!ask_metric(metric::frame_time.name))
      add(Answer::not_measured, "there is no frame time to go by; name zones with --gate-on");
    const Side& ref = comparison_.sides.front();
    for (const std::string& name : times_beside_frame_time(comparison_)) {
      const bool is_of_stream = name.starts_with(metric::stream_frame_time.name);
      // The reference may have been stored without it, and a short stream may not be in every run.
      if ((is_of_stream || name == metric::process_cpu_time.name) && samples_of(ref, name).size() < ref.runs.size())
        continue;
      ask_metric(name, !is_of_stream);
    }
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

  /// A process that hangs or dies beside the main one leaves only frames that were quick.
  void check_streams() {
    std::map<std::string, std::size_t> fewest;
    for (const Digest& run : comparison_.sides.front().runs) {
      for (const auto& [name, length] : run.streams)
        fewest[name] = std::min(length.frames, fewest.contains(name) ? fewest[name] : SIZE_MAX);
    }
    for (const Digest& run : comparison_.sides.back().runs) {
      for (const auto& [name, length] : run.streams) {
        if (length.ended_early &&
            static_cast<double>(length.frames) < shortest_whole_run * static_cast<double>(fewest[name]))
          return add(Answer::not_measured,
                     fmt::format("{} of {} ended after {}, where the reference's has at least {}; its process may have "
                                 "hung or crashed",
                                 name.substr(std::string_view(metric::stream_frame_time.name).size()), run.path,
                                 counted(length.frames, "frame"), fewest[name]));
      }
    }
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
    return {clauses_.rbegin()->first, join(clauses_.rbegin()->second, "; "), worst_[clauses_.rbegin()->first].second};
  }

 private:
  struct Question {
    std::string name;
    Change change;  ///< A loss is positive.
    double threshold;
    double dilution = 0;  ///< The machine's load may hide this part of a loss.
    std::string asked_as = name;
    const char* word = "worse";
  };

  void add(Answer kind, std::string clause) { clauses_[kind].push_back(std::move(clause)); }

  bool ask_name(const std::string& name) {
    if (ask_zones(name) || ask_figure(name)) return true;
    if (name == "default") return ask_by_default(), true;
    return !name.empty() &&
           (ask_metric(name) || (loose_name(name) == loose_name(metric::gpu_time.name) && ask_metric(isaac_gpu_time)));
  }

  /// NAME:higher and NAME:lower say which is better. With neither, a change either way is a loss.
  bool ask_figure(const std::string& asked) {
    const bool is_higher_better = asked.ends_with(":higher"), is_lower_better = asked.ends_with(":lower");
    const std::string name = is_higher_better || is_lower_better ? asked.substr(0, asked.rfind(':')) : asked;
    const MetricRow* row = find_metric(name);
    if (row == nullptr || row->id.kind != MetricId::Kind::figure) return false;
    if (!is_in_every_run(*row)) return true;
    for (const bool is_fall : {false, true}) {
      const std::size_t before = questions_.size();
      if (is_fall ? !is_lower_better : !is_higher_better) ask_row(*row, comparison_.threshold, is_fall);
      if (questions_.size() == before) continue;
      questions_.back().asked_as += is_fall ? ":higher" : ":lower";
      questions_.back().word = is_fall ? "lower" : "higher";
    }
    return true;
  }

  /// Null if neither side has it. The very name comes before one that is only like it.
  [[nodiscard]] const MetricRow* find_metric(const std::string& name) const {
    const auto& rows = comparison_.metrics;
    auto row = std::ranges::find(rows, name, &MetricRow::name);
    if (row == rows.end())
      row = std::ranges::find(rows, loose_name(name), [](const MetricRow& each) { return loose_name(each.name); });
    return row != rows.end() && (row->values.front() || row->values.back()) ? &*row : nullptr;
  }

  bool is_in_every_run(const MetricRow& row) {
    for (const Side* side : {&comparison_.sides.front(), &comparison_.sides.back()}) {
      for (const Digest& run : side->runs) {
        if (run.find(row.name) == nullptr)
          return add(Answer::not_measured, fmt::format("{} has no {}", run.path, row.name)), false;
      }
    }
    return true;
  }

  void ask_row(const MetricRow& row, double threshold, bool is_a_rate) {
    const Judgement& judgement = *comparison_.judgement_of(row.name, contrast_);
    if (judgement.change || !judgement.is_real()) return ask(row.name, judgement.change, threshold, is_a_rate);
    add((judgement.outcome == Outcome::slower) != is_a_rate ? Answer::failed : Answer::passed,
        fmt::format("{} went from {:g} to {:g}", row.name, row.values.front().value_or(0),
                    row.values.back().value_or(0)));
    if (clauses_.contains(Answer::failed) && !worst_[Answer::failed].second)
      worst_[Answer::failed].second = {row.name, 0, 0, 0};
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
    const MetricRow* row = find_metric(name);
    if (row == nullptr) return false;
    if (!is_in_every_run(*row)) return true;
    double threshold = comparison_.threshold;
    const double before = row->values.front().value_or(0), after = row->values.back().value_or(0);
    if (const Metric* frame = comparison_.sides.front().runs.front().find(metric::frame_time.name);
        may_be_small && frame != nullptr) {
      const double least = least_share_of_frame * frame->sample.value;
      if (std::max(before, after) <= threshold * least) return true;
      if (before > 0) threshold *= std::max(1.0, least / before);
    }
    const std::size_t asked = questions_.size();
    ask_row(*row, threshold, row->id.is_rate());
    // Other programs lengthen a frame's work but not its waits, so a longer wait seems a smaller part of it. An app
    // that is run in slices has no such waits.
    if (const Side& ref = comparison_.sides.front();
        questions_.size() > asked && !ref.runs.front().ran_in_slices() &&
        (row->name == metric::frame_time.name || row->name == metric::fps.name || row->is_of_stream()))
      questions_.back().dilution = contention_of(ref).value_or(0);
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
    const auto& [name, change, threshold, dilution, asked_as, word] = question;
    const double loss = change.estimate, highest = change.highest(error_rate_);
    const double lowest = change.lowest(error_rate_ / static_cast<double>(questions_.size()));
    const double limit = std::log1p(threshold);
    const bool is_small = threshold > comparison_.threshold;
    const std::string allowed = fmt::format(", where {:.3g}% is allowed{}", 100 * threshold,
                                            is_small ? " for so small a part of the frame" : "");
    const Answer given = highest < std::log1p(threshold * (1 - dilution)) ? Answer::passed
                         : lowest > 0 && loss > limit                     ? Answer::failed
                                                                          : Answer::undecided;
    if (given == Answer::passed) {
      add(given, fmt::format("{} is at most {:+.1f}%{}{}", name, as_percent(highest),
                             asked_as != name ? fmt::format(" {}", word) : "", is_small ? allowed : ""));
    } else if (given == Answer::failed) {
      // A fall is told of as a part of what there was.
      add(given, fmt::format("{} is {:.1f}% {}{}", name,
                             asked_as.ends_with(":higher") ? -as_percent(-loss) : as_percent(loss), word, allowed));
    } else {
      add(given,
          fmt::format(
              "{} may be anything from {:+.1f}% to {:+.1f}% {}{}{}", name, as_percent(lowest), as_percent(highest),
              word, allowed,
              highest < limit
                  ? fmt::format(", and the app waited for a CPU for {:.0f}% of the time, which may hide a longer wait",
                                100 * dilution)
                  : ""));
    }
    const double rank = given == Answer::failed ? loss / std::max(change.error.value_or(0), 1e-9) : highest - limit;
    if (auto& [highest_rank, worst] = worst_[given]; !worst || rank > highest_rank)
      highest_rank = rank, worst = {asked_as, loss, lowest, highest};
  }

  const Comparison& comparison_;
  const Contrast& contrast_;
  double error_rate_;
  std::vector<Question> questions_;
  std::map<Answer, std::vector<std::string>> clauses_;
  std::map<Answer, std::pair<double, std::optional<Gate::Loss>>> worst_;  ///< Each with its rank.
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
  keeper.check_streams();
  keeper.check_ends();
  if (lists.empty()) keeper.ask_by_default();
  for (const std::string& list : lists) keeper.ask_list(list);
  return std::move(keeper).result();
}

bool gates_on_figure(const Digest& run, const std::vector<std::string>& lists) {
  const std::string all = loose_name(join(lists, ",") + "end");
  return std::ranges::any_of(run.metrics, [&](const Metric& each) {
    return each.id.kind == MetricId::Kind::figure && !lists.empty() &&
           all.find(loose_name(each.name)) != std::string::npos;
  });
}

std::optional<double> Looks::take(std::size_t runs, bool is_last) {
  if (is_last) return 0.025 + left_;
  if (runs < next_) return std::nullopt;
  next_ = runs + std::max<std::size_t>(runs * 3 / 7, 1);
  const double share = left_ / 4;
  left_ -= share;
  return share;
}

}  // namespace frametap::inline compare
