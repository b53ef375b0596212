#include "jobs/bench.h"

#include <algorithm>
#include <random>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "bench/logged_run.h"
#include "jobs/bench_series.h"
#include "jobs/destination.h"
#include "output/writers.h"

namespace frametap {
namespace {

constexpr int could_not_measure = 3;
constexpr std::int64_t most_runs = 1000;

Iteration::Verdict verdict_of(const Comparison& comparison, const Contrast& contrast) {
  const Judgement* frames = comparison.judgement_of(metric::frame_time, contrast);
  return {comparison.sides[contrast.side].name, std::string(name_of(contrast.outcome)),
          frames != nullptr ? frames->percent() : std::nullopt};
}

std::vector<std::string> arguments_of(const Digest& run) {
  std::vector<std::string> words =
      shell_words(run.conditions.contains("arguments") ? run.conditions.at("arguments") : "");
  if (!words.empty()) words.front() = std::filesystem::path(words.front()).filename();
  return words;
}

bool are_comparable(const Side& stored, const Side& now) {
  if (!stored.setup.empty()) return stored.setup == now.setup;
  return arguments_of(stored.runs.front()).empty() ||
         arguments_of(stored.runs.front()) == arguments_of(now.runs.front());
}

class Bench {
 public:
  Bench(const Config& config, const BenchOptions& options)
      : options_(options), results_(options.output_dir), own_(config, options.name, options) {
    const Settings& settings = own_.plan.settings;
    threshold_ = parse_threshold(settings.text("threshold").value_or("5"));
    if (!options.against.empty()) {
      other_.emplace(config, options.against, options);
      own_.side.pairing = other_->side.pairing = own_.iteration.pairing = other_->iteration.pairing =
          fmt::format("{:08x}{:08x}", random_(), random_());
    }
    if (!options.reference.empty())
      named_reference_ = read_side(options.reference, {.output_dir = options.output_dir, .benchmark = options.name});
    choose_runs(settings.count("runs"));
  }

  int run() {
    // Nothing is run whose result could not be kept.
    (void)results_.lock(options_.name);
    const auto look = [this](std::size_t runs, double error_rate) {
      if (!run_up_to(runs)) return Gate{Gate::Answer::not_measured, "a run failed"};
      if (!options_.gate) return Gate{};
      const std::vector<Side> sides = gather(results_.history(options_.name), false);
      Gate gate = obstacle_.empty()
                      ? ask_gate(Comparison(sides, threshold_), own_.plan.settings.list("gate_on"), error_rate)
                      : Gate{Gate::Answer::not_measured, obstacle_};
      if (gate.answer == Gate::Answer::undecided)
        say(fmt::format("undecided after {}.", counted(runs, other_ ? "pair" : "run")));
      return gate;
    };
    const Gate gate = look_until_decided(runs_, look);
    return finish(options_.gate ? std::optional(gate) : std::nullopt);
  }

 private:
  void choose_runs(std::optional<std::int64_t> asked) {
    if (asked > most_runs) fail("{} runs are more than the {} that an iteration may have.", *asked, most_runs);
    const bool is_by_flag = options_.settings.own.contains("runs");
    runs_ = static_cast<std::size_t>(asked.value_or(1));
    if (runs_ >= fewest_gated_runs || (!options_.gate && !other_)) return;
    if (is_by_flag && !options_.gate)
      return warn(fmt::format("fewer than {} pairs seldom settle anything.", fewest_gated_runs));
    if (is_by_flag) say(fmt::format("a gate needs {} runs, so there will be as many.", fewest_gated_runs));
    runs_ = fewest_gated_runs;
  }

  /// Each pair is in random order, so that a machine that drifts favours neither side.
  bool run_up_to(std::size_t runs) {
    while (own_.side.runs.size() < runs) {
      const bool other_is_first = other_ && random_() % 2 == 0;
      if (other_is_first && !other_->add_run(results_, "", runs)) return false;
      if (!own_.add_run(results_, options_.output_name, runs)) return false;
      if (other_ && !other_is_first && !other_->add_run(results_, "", runs)) return false;
    }
    return true;
  }

  const Side& stored(const Iteration& iteration) {
    auto found = stored_.find(iteration.number);
    if (found == stored_.end()) found = stored_.emplace(iteration.number, side_of(results_, iteration, {})).first;
    return found->second;
  }

  /// The reference, the previous iteration if it is wanted and is another, and the new runs. It sets `obstacle_`.
  std::vector<Side> gather(const History& history, bool with_previous) {
    const Iteration* reference = history.reference(own_.plan.setup);
    std::vector<Side> sides;
    obstacle_.clear();
    if (other_) {
      sides.push_back(other_->side);
    } else if (named_reference_) {
      sides.push_back(*named_reference_);
      if (!are_comparable(*named_reference_, own_.side))
        obstacle_ = fmt::format("{} ran with other arguments or options", named_reference_->name);
    } else if (reference != nullptr) {
      sides.push_back(stored(*reference));
      if (history.unreadable.upper_bound(reference->number) != history.unreadable.end())
        obstacle_ = "a later iteration cannot be read, and may be the reference";
    } else {
      obstacle_ = history.current_reference() != nullptr ? "the reference ran with other arguments or options"
                                                         : "there is no reference yet";
    }
    if (const Iteration* previous = history.latest(own_.plan.setup);
        with_previous && reference != nullptr && previous != nullptr && previous->name() != sides.front().name)
      sides.push_back(stored(*previous));
    sides.push_back(own_.side);
    return sides;
  }

  /// Gives it its number, and says if it is a baseline.
  void enter(Series& series, const History& history, bool is_asked_for) {
    Iteration& iteration = series.iteration;
    for (const auto& [number, why] : history.unreadable) warn(why);
    iteration.number = history.next_number();
    series.side.name = iteration.name();
    const Iteration *current = history.current_reference(), *its_own = history.reference(iteration.setup);
    const bool has_changed = current != nullptr && current->setup != iteration.setup;
    iteration.is_baseline = iteration.failure.empty() && (is_asked_for || its_own == nullptr);
    if (iteration.is_baseline && has_changed) {
      const auto [before, now] = where_they_differ(current->setup.text(), iteration.setup.text());
      say(fmt::format("the arguments changed, so {} starts a new baseline.\nBefore: {}\nNow:    {}", iteration.name(),
                      before, now));
    } else if (has_changed && its_own != nullptr && iteration.failure.empty()) {
      say(fmt::format("the arguments changed back to those of {}, which is the baseline again.", its_own->name()));
    } else if (iteration.is_baseline && &series == &own_) {
      say(fmt::format("{} is the new baseline, the reference for the iterations that follow.", iteration.name()));
    }
  }

  int finish(const std::optional<Gate>& gate) {
    const bool has_failed = !own_.iteration.failure.empty() || (other_ && !other_->iteration.failure.empty());
    if (other_ && !other_->side.runs.empty()) keep_other(has_failed);
    if (has_failed && own_.iteration.failure.empty())
      own_.iteration.failure = fmt::format("a run of {} failed", options_.against);
    if (own_.side.runs.empty()) return report_failure();
    if (gate) own_.iteration.gate = name_of(gate->answer);

    Descriptor lock = results_.lock(options_.name);
    const History history = results_.history(options_.name);
    enter(own_, history, options_.baseline);
    // The runs are kept even if an earlier capture can no longer be read.
    std::vector<Side> sides = {own_.side};
    std::optional<Error> unreadable;
    try {
      if (!has_failed) sides = gather(history, true);
    } catch (const Error& error) {
      unreadable = error;
    }
    const Comparison comparison(sides, threshold_);
    for (const Contrast& contrast : comparison.contrasts) {
      const Iteration::Verdict verdict = verdict_of(comparison, contrast);
      if (contrast.side == 0) own_.iteration.from_reference = verdict;
      if (const Iteration* latest = history.latest(own_.plan.setup);
          latest != nullptr && latest->name() == verdict.against)
        own_.iteration.from_previous = verdict;
    }
    results_.add(own_.iteration);
    lock = Descriptor();
    if (unreadable) throw Error(*unreadable);
    if (has_failed) return report_failure();

    print_comparison(comparison, gate, options_.printing, stdout);
    say(fmt::format(
        "kept {} in {}.", own_.iteration.name(),
        results_.file(own_.iteration.runs.front().stem, own_.side.runs.size() > 1 ? ".ftap and others" : ".ftap")));
    if (gate && gate->answer == Gate::Answer::undecided && sides.front().runs.size() < own_.side.runs.size())
      say(fmt::format("the reference has only {}. One with more, from --baseline --runs 20, would decide more often.",
                      counted(sides.front().runs.size(), "run")));
    return gate ? gate->exit_status() : 0;
  }

  /// A script or a job's summary reads the standard output alone.
  [[nodiscard]] int report_failure() const {
    const std::string& why = own_.iteration.failure;
    const std::vector<Digest> runs(std::max<std::size_t>(1, own_.side.runs.size()),
                                   {.warnings = {fmt::format("{} failed: {}.", options_.name, why)}});
    const std::vector<Side> sides = {{own_.side.name, runs}};
    const Gate gate{Gate::Answer::not_measured, why};
    if (options_.printing.format.kind->write != write_columns)
      print_comparison(Comparison(sides, threshold_), options_.gate ? std::optional(gate) : std::nullopt,
                       options_.printing, stdout);
    return could_not_measure;
  }

  void keep_other(bool has_failed) {
    Series& other = *other_;
    if (has_failed && other.iteration.failure.empty())
      other.iteration.failure = fmt::format("a run of {} failed", options_.name);
    const Descriptor lock = results_.lock(options_.against);
    enter(other, results_.history(options_.against), false);
    results_.add(other.iteration);
  }

  const BenchOptions& options_;
  Results results_;
  Series own_;
  std::optional<Series> other_;
  std::optional<Side> named_reference_;
  std::map<std::int64_t, Side> stored_;
  std::string obstacle_;  ///< Why the gate has no reference.
  std::random_device random_;
  double threshold_ = default_threshold;
  std::size_t runs_ = 1;
};

}  // namespace

int run_bench(const Config& config, const BenchOptions& options) {
  try {
    return Bench(config, options).run();
  } catch (const Interrupted& interrupted) {
    say("interrupted. The files so far stay, but they are no iteration of the history.");
    std::raise(interrupted.signal);
    return 128 + interrupted.signal;
  }
}

void list_benchmarks(const Config& config, const Format& format) {
  if (config.benchmarks.empty()) fail("{} has no benchmarks. Add one under [benchmarks.NAME].", config.path);
  std::vector<Row> rows;
  for (const auto& [name, benchmark] : config.benchmarks) {
    std::vector<std::string> command = benchmark.settings.list("command");
    std::ranges::replace(command, std::string("{script}"),
                         std::filesystem::path(benchmark.script).lexically_relative(benchmark.folder).string());
    rows.push_back({name, shell_line(command), benchmark.settings.text("description").value_or("")});
  }
  write_table({{{"Name", Quantity::text}, {"Command", Quantity::text}, {"Description", Quantity::text}},
               rows_from(std::move(rows))},
              format, stdout);
  check_written(stdout, "the output");
}

}  // namespace frametap
