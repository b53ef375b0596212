#include "jobs/bench.h"

#include <algorithm>
#include <random>

#include "base/error.h"
#include "base/message.h"
#include "base/secrets.h"
#include "base/text.h"
#include "bench/logged_run.h"
#include "jobs/bench_printing.h"
#include "jobs/bench_reference.h"
#include "jobs/bench_rounds.h"
#include "jobs/bench_series.h"
#include "jobs/destination.h"
#include "output/writers.h"
#include "system/git.h"

namespace frametap::inline jobs {
namespace {

constexpr int could_not_measure = 3;
constexpr std::int64_t most_runs = Rounds::most_runs;

Iteration::Verdict verdict_of(const Comparison& comparison, const Contrast& contrast) {
  const Judgement* frames = comparison.judgement_of(metric::frame_time.name, contrast);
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

/// A script or a job's summary reads the standard output alone.
int report_failure(const BenchOptions& options, const std::string& side, std::size_t run_count,
                   const std::string& why) {
  const std::vector<Digest> runs(std::max<std::size_t>(1, run_count),
                                 {.warnings = {fmt::format("{} failed: {}.", options.name, why)}});
  const std::vector<Side> sides = {{side, runs}};
  const Gate gate{Gate::Answer::not_measured, why};
  if (options.printing.format.kind->write != write_columns)
    print_comparison(Comparison(sides, parse_threshold(options.settings.text("threshold").value_or("5"))),
                     options.gate ? std::optional(gate) : std::nullopt, options.printing, stdout);
  return could_not_measure;
}

/// The work trees of `--against git:REV`. With no build, the user's own files are run where they are.
struct Trees {
  Trees(const Benchmark& benchmark, const BenchOptions& options, const Results& results, Interrupts& interrupts) {
    if (!options.against.starts_with(git_prefix)) return;
    const std::string commit = resolve_revision(git_root(benchmark.folder), options.against.substr(git_prefix.size()));
    const std::vector<std::string> build = build_of(benchmark, options);
    reference = std::make_unique<BuiltTree>(benchmark.folder, commit, build, results, interrupts);
    if (build.empty()) return;
    tell_of_untracked_files(benchmark.folder, results);
    own = std::make_unique<BuiltTree>(benchmark.folder, "", build, results, interrupts);
  }

  std::unique_ptr<BuiltTree> reference, own;
};

class Bench {
 public:
  Bench(const Config& config, const BenchOptions& options, Interrupts& interrupts)
      : options_(options),
        interrupts_(interrupts),
        results_(options.output_dir),
        trees_(config.find(options.name), options, results_, interrupts),
        pairing_(options.against.empty() ? "" : new_pairing()),
        own_(config.find(options.name), options, pairing_, trees_.own.get()) {
    const Settings& settings = own_.plan.settings;
    own_.stem = options.output_name;
    threshold_ = parse_threshold(settings.text("threshold").value_or("5"));
    if (!options.against.empty())
      other_.emplace(config.find(trees_.reference ? options.name : options.against), options, pairing_,
                     trees_.reference.get());
    if (!options.reference.empty()) check_named_reference(options, own_.plan);
    choose_runs(settings.count("runs"));
  }

  int run() {
    // Nothing is run whose result could not be kept.
    (void)results_.lock(options_.name);
    Rounds rounds(own_, other_ ? &*other_ : nullptr, results_, interrupts_);
    std::optional<Gate> last, asked;
    if (options_.gate) {
      last = rounds.run_gate(runs_, [&](double error_rate) { return *(asked = ask(error_rate)); });
    } else {
      rounds.run(runs_);
    }
    outcomes_.resize(own_.phases.size());
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      outcomes_[i].phase = own_.phases[i].phase;
      // The last answer may be more than the phases' own.
      if (last && (outcomes_.size() == 1 || !asked || last->answer != asked->answer)) outcomes_[i].gate = last;
    }
    interrupts_.check();
    return finish();
  }

 private:
  Gate ask(double error_rate) {
    outcomes_.clear();
    // Any one phase can fail the gate, so they share the error rate.
    for (const PhaseRuns& each : own_.phases)
      outcomes_.push_back({each.phase, {}, gate_of(each, error_rate / static_cast<double>(own_.phases.size()))});
    return combined_gate(outcomes_).value_or(Gate{});
  }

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

  const Side& stored(const Iteration& iteration) {
    auto found = stored_.find(iteration.name());
    if (found == stored_.end()) found = stored_.emplace(iteration.name(), side_of(results_, iteration, {})).first;
    return found->second;
  }

  const Side& named_reference(const PhaseRuns& runs) {
    auto found = named_references_.find(runs.phase);
    if (found == named_references_.end())
      found = named_references_.emplace(runs.phase, read_named_reference(options_, runs)).first;
    return found->second;
  }

  const Side& partner_of(const PhaseRuns& runs) {
    if (own_.phases.size() == 1 && other_->phases.size() == 1) return other_->phases.front().side;
    const auto found = std::ranges::find(other_->phases, runs.phase, &PhaseRuns::phase);
    if (found == other_->phases.end())
      fail("{} and {} measure different phases, so they cannot be compared.", options_.name, options_.against);
    return found->side;
  }

  /// The reference, the previous iteration if it is wanted and is another, and the new runs. It sets `obstacle_`.
  std::vector<Side> gather(const PhaseRuns& runs, const History& history, bool with_previous) {
    const Iteration* reference = history.reference(own_.plan.setup);
    std::vector<Side> sides;
    obstacle_.clear();
    if (other_) {
      sides.push_back(partner_of(runs));
    } else if (!options_.reference.empty()) {
      sides.push_back(named_reference(runs));
      if (!are_comparable(sides.front(), runs.side))
        obstacle_ = fmt::format("{} ran with other arguments or options", sides.front().name);
    } else if (reference != nullptr) {
      sides.push_back(stored(*reference));
      if (history.unreadable.upper_bound(reference->number) != history.unreadable.end())
        obstacle_ = "a later iteration cannot be read, and may be the reference";
    } else {
      obstacle_ = history.current_reference() != nullptr ? "the reference ran with other arguments or options"
                                                         : "there is no reference yet";
    }
    if (const Iteration* previous = history.latest(own_.plan.setup);
        with_previous && reference != nullptr && previous != nullptr && previous->name() != sides.front().name &&
        !trees_.reference)
      sides.push_back(stored(*previous));
    sides.push_back(runs.side);
    return sides;
  }

  Gate gate_of(const PhaseRuns& runs, double error_rate) {
    std::vector<Side> sides;
    try {
      sides = gather(runs, results_.history(runs.iteration.benchmark), false);
    } catch (const Error&) {
      // finish() meets the same error, and reports it once the runs are kept.
      obstacle_ = "the reference cannot be read";
    }
    if (const std::vector<std::string> lost = lost_phases(); !lost.empty() && obstacle_.empty())
      obstacle_ =
          fmt::format("this run lacks the reference's {} {}", lost.size() > 1 ? "phases" : "phase", first_few(lost));
    if (!obstacle_.empty()) return {Gate::Answer::not_measured, obstacle_};
    return ask_gate(Comparison(sides, threshold_), own_.plan.settings.list("gate_on"), error_rate);
  }

  /// Gives it its number, and says if it is a baseline.
  void enter(PhaseRuns& runs, const History& history, bool is_own) const {
    const bool is_asked_for = is_own && options_.baseline;
    Iteration& iteration = runs.iteration;
    for (const auto& [number, why] : history.unreadable) warn(why);
    iteration.number = history.next_number();
    runs.side.name = iteration.name();
    const Iteration *current = history.current_reference(), *its_own = history.reference(iteration.setup);
    const bool has_changed = current != nullptr && current->setup != iteration.setup;
    iteration.is_baseline = iteration.failure.empty() && (is_asked_for || its_own == nullptr);
    if (iteration.is_baseline && has_changed) {
      const auto [before, now] = where_they_differ(current->setup.text(), iteration.setup.text());
      say(fmt::format("the arguments changed, so {} starts a new baseline.\nBefore: {}\nNow:    {}", iteration.name(),
                      before, now));
    } else if (has_changed && its_own != nullptr && iteration.failure.empty()) {
      say(fmt::format("the arguments changed back to those of {}, which is the baseline again.", its_own->name()));
    } else if (iteration.is_baseline && is_own) {
      say(fmt::format("{} is the new baseline, the reference for the iterations that follow.", iteration.name()));
    }
  }

  /// Adds the iteration to its history, and gives `outcome` its sides. Returns the error of a reference that cannot be
  /// read, since the runs are kept even then.
  std::optional<Error> keep(PhaseRuns& runs, PhaseResult& outcome) {
    Iteration& iteration = runs.iteration;
    if (outcome.gate) iteration.gate = name_of(outcome.gate->answer);
    const Descriptor lock = results_.lock(iteration.benchmark);
    const History history = results_.history(iteration.benchmark);
    enter(runs, history, true);
    outcome.sides = {runs.side};
    std::optional<Error> unreadable;
    try {
      if (iteration.failure.empty()) outcome.sides = gather(runs, history, true);
    } catch (const Error& error) {
      unreadable = error;
    }
    const Comparison comparison(outcome.sides, threshold_);
    for (const Contrast& contrast : comparison.contrasts) {
      const Iteration::Verdict verdict = verdict_of(comparison, contrast);
      if (contrast.side == 0) iteration.from_reference = verdict;
      if (const Iteration* latest = history.latest(own_.plan.setup);
          latest != nullptr && latest->name() == verdict.against)
        iteration.from_previous = verdict;
    }
    results_.add(iteration);
    return unreadable;
  }

  /// The reference's phases that the app no longer goes through. No comparison would miss them.
  [[nodiscard]] std::vector<std::string> lost_phases() const {
    if (!own_.plan.has_phases() || !own_.failure().empty() || options_.baseline) return {};
    std::vector<std::string> lost;
    if (other_) {
      for (const PhaseRuns& each : other_->phases) {
        if (other_->phases.size() > 1 && std::ranges::count(own_.phases, each.phase, &PhaseRuns::phase) == 0)
          lost.push_back(each.phase);
      }
      return lost;
    }
    const std::filesystem::path named = options_.reference;
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::is_directory(named, ignored) ? named : named.parent_path();
    const Results results(folder.empty() ? options_.output_dir : folder.string());
    const std::string prefix = name_with_phase(options_.name, "");
    std::map<std::string, std::string> last_seen;
    std::optional<std::string> oldest_reference;
    for (const std::string& name : results.benchmarks()) {
      if (!name.starts_with(prefix)) continue;
      const History history = results.history(name, IterationPart::outline);
      const Iteration *latest = history.latest(own_.plan.setup), *reference = history.reference(own_.plan.setup);
      if (latest == nullptr || reference == nullptr) continue;
      if (std::ranges::count(own_.phases, name.substr(prefix.size()), &PhaseRuns::phase) == 0) {
        last_seen[name.substr(prefix.size())] = latest->time;
      } else {
        oldest_reference = std::min(reference->time, oldest_reference.value_or(reference->time));
      }
    }
    // One that was gone before the present baselines were made has been given up.
    for (const auto& [phase, time] : last_seen) {
      if (time >= oldest_reference.value_or("")) lost.push_back(phase);
    }
    return lost;
  }

  int finish() {
    if (other_ && !other_->failure().empty()) own_.fail_with(fmt::format("a run of {} failed", other_->title));
    if (other_ && other_->runs() > 0) keep_other(*other_);
    if (own_.runs() == 0) return report_failure(options_, own_.phases.front().side.name, own_.runs(), own_.failure());
    for (const std::string& phase : lost_phases())
      warn(
          fmt::format("the reference has the phase {}, but this run has no such phase. Check the log, or if that is "
                      "meant, run with --baseline.",
                      phase));
    std::optional<Error> unreadable;
    for (std::size_t i = 0; i < own_.phases.size(); ++i) {
      if (std::optional<Error> error = keep(own_.phases[i], outcomes_[i])) unreadable = error;
    }
    if (unreadable) throw Error(*unreadable);
    if (!own_.failure().empty())
      return report_failure(options_, own_.phases.front().side.name, own_.runs(), own_.failure());

    print_phases(outcomes_, threshold_, options_.printing);
    for (const PhaseRuns& each : own_.phases)
      say(fmt::format("kept {} in {}.", each.iteration.name(),
                      results_.file(each.iteration.runs.front().stem, own_.runs() > 1 ? ".ftap and others" : ".ftap")));
    const std::optional<Gate> gate = combined_gate(outcomes_);
    const std::size_t reference_runs = outcomes_.front().sides.front().runs.size();
    if (gate && gate->answer == Gate::Answer::undecided && reference_runs < own_.runs())
      say(fmt::format("the reference has only {}. One with more, from --baseline --runs 20, would decide more often.",
                      counted(reference_runs, "run")));
    return gate ? gate->exit_status() : 0;
  }

  void keep_other(Series& other) {
    if (!own_.failure().empty()) other.fail_with(fmt::format("a run of {} failed", options_.name));
    for (PhaseRuns& each : other.phases) {
      const Descriptor lock = results_.lock(each.iteration.benchmark);
      enter(each, results_.history(each.iteration.benchmark), false);
      if (trees_.reference) each.iteration.note = without_secrets(options_.against);
      results_.add(each.iteration);
      if (trees_.reference) each.side.name = options_.against;
    }
  }

  const BenchOptions& options_;
  Interrupts& interrupts_;
  Results results_;
  Trees trees_;
  std::string pairing_;
  Series own_;
  std::optional<Series> other_;
  std::vector<PhaseResult> outcomes_;             ///< One for each of own_.phases.
  std::map<std::string, Side> named_references_;  ///< By phase.
  std::map<std::string, Side> stored_;            ///< By the iteration's name.
  std::string obstacle_;                          ///< Why the gate has no reference.
  double threshold_ = default_threshold;
  std::size_t runs_ = 1;
};

}  // namespace

int run_bench(const Config& config, const BenchOptions& options) {
  return run_interruptibly("interrupted. The files so far stay, but they are no iteration of the history.",
                           [&](Interrupts& interrupts) {
                             try {
                               return Bench(config, options, interrupts).run();
                             } catch (const BuildFailed& error) {
                               say(error.what());
                               return report_failure(options, options.name, 0, error.clause());
                             }
                           });
}

std::vector<std::string> build_of(const Benchmark& benchmark, const BenchOptions& options) {
  return (options.settings.own.contains("build") ? options.settings : benchmark.settings).list("build");
}

void list_benchmarks(const Config& config, const Format& format) {
  if (config.benchmarks.empty()) fail("{} has no benchmarks. Add one under [benchmarks.NAME].", config.path);
  std::vector<Row> rows;
  for (const auto& [name, benchmark] : config.benchmarks) {
    std::vector<std::string> command = benchmark.settings.list("command");
    std::ranges::replace(command, std::string("{script}"),
                         std::filesystem::path(benchmark.script).lexically_relative(benchmark.folder).string());
    rows.push_back({name, shell_line(without_secrets(command)), benchmark.settings.text("description").value_or("")});
  }
  write_table({{{"Name", Quantity::text}, {"Command", Quantity::text}, {"Description", Quantity::text}},
               rows_from(std::move(rows))},
              format, stdout);
  check_written(stdout, "the output");
}

}  // namespace frametap::inline jobs
