#include "jobs/bisect.h"

#include "base/message.h"
#include "base/secrets.h"
#include "base/text.h"
#include "bench/commit_search.h"
#include "compare/comparison_words.h"
#include "jobs/bench_rounds.h"
#include "jobs/bisect_printing.h"
#include "system/git.h"

namespace frametap::inline jobs {
namespace {

/// The last comparison has more, so that it can name a function.
constexpr std::size_t runs_to_confirm = 8;

/// One commit's runs against another's, and what the gate made of them.
struct Trial {
  Gate gate;
  bool has_built = false;
  std::vector<PhaseRuns> phases[2];  ///< Those of the reference come first.
  std::size_t worst_phase = 0;

  [[nodiscard]] std::vector<Side> sides() const { return {phases[0][worst_phase].side, phases[1][worst_phase].side}; }
};

class Bisect {
 public:
  Bisect(const Benchmark& benchmark, BenchOptions options, Interrupts& interrupts)
      : benchmark_(benchmark),
        options_(std::move(options)),
        interrupts_(interrupts),
        root_(git_root(benchmark.folder)),
        results_(Results(options_.output_dir).folder() / "bisect") {
    Settings settings = benchmark.settings;
    settings.overlay(options_.settings);
    found_.threshold = parse_threshold(settings.text("threshold").value_or("5"));
    gate_on_ = settings.list("gate_on");
    runs_ = std::max(fewest_gated_runs, static_cast<std::size_t>(settings.count("runs").value_or(0)));
    has_gpu_level_ = settings.of_profile.contains("gpu");
  }

  Bisection run(const std::string& good_revision, const std::string& bad_revision) && {
    good_ = resolve_revision(root_, good_revision);
    const std::string bad = resolve_revision(root_, bad_revision);
    if (good_ == bad) fail("{} and {} are the same commit.", good_revision, bad_revision);
    if (!git(root_, {"rev-list", "-1", good_, "^" + bad}).empty())
      fail("{} is not an ancestor of {}. Name the older, faster commit first, or use `git merge-base` to find one.",
           good_revision, bad_revision);
    (void)results_.lock(benchmark_.name);
    if (find_regression(bad)) confirm(search(bad, good_));
    return std::move(found_);
  }

 private:
  [[nodiscard]] Bisection::Commit describe(const std::string& id) const {
    return {id, without_secrets(valid_utf8(git(root_, {"log", "-1", "--no-show-signature", "--format=%s", id})))};
  }

  const BuiltTree* tree_of(const std::string& commit) {
    return &trees_.try_emplace(commit, benchmark_.folder, commit, build_of(benchmark_, options_), results_, interrupts_)
                .first->second;
  }

  /// Its files are removed, unless they are to be kept.
  Trial measure(const std::string& reference, const std::string& commit, std::size_t runs, bool keeps_files = false) {
    Trial trial;
    try {
      const std::string pairing = new_pairing();
      Series before(benchmark_, options_, pairing, tree_of(reference)),
          after(benchmark_, options_, pairing, tree_of(commit));
      trial.has_built = true;
      trial.gate = Rounds(after, &before, results_, interrupts_).run_gate(runs, [&](double error_rate) {
        return ask(before, after, error_rate, trial);
      });
      for (const Series* side : {&before, &after}) {
        trial.phases[side == &after ? 1 : 0] = side->phases;
        if (!side->failure().empty())
          trial.gate.why = fmt::format("a run of {} failed: {}", side->title, side->failure());
      }
      // The log of a run that failed has been named, so it stays.
      if (!keeps_files && before.failure().empty() && after.failure().empty())
        before.start_over(results_), after.start_over(results_);
    } catch (const BuildFailed& error) {
      say(error.what());
      trial.gate.why = error.clause();
    }
    interrupts_.check();
    return trial;
  }

  Gate ask(const Series& before, const Series& after, double error_rate, Trial& trial) const {
    if (!std::ranges::equal(before.phases, after.phases, {}, &PhaseRuns::phase, &PhaseRuns::phase))
      return {Gate::Answer::not_measured, "the two go through different phases"};
    Gate worst{Gate::Answer::passed};
    for (std::size_t at = 0; at < after.phases.size(); ++at) {
      if (phase_ && after.phases[at].phase != *phase_) continue;
      const std::vector sides = {before.phases[at].side, after.phases[at].side};
      Gate gate = ask_gate(Comparison(sides, step_threshold_.value_or(found_.threshold)), gate_on_,
                           error_rate / static_cast<double>(phase_ ? 1 : after.phases.size()));
      // Several commits may each have added a part.
      if (step_threshold_ && gate.worst && gate.worst->lowest > std::log1p(found_.threshold) &&
          gate.answer != Gate::Answer::failed)
        gate = ask_gate(Comparison(sides, found_.threshold), gate_on_, error_rate);
      if (worst.why.empty() || gate.answer > worst.answer) worst = std::move(gate), trial.worst_phase = at;
    }
    return worst.why.empty() ? Gate{Gate::Answer::not_measured, "it lacks the phase that became slower"} : worst;
  }

  Speed note_step(const std::string& commit, const Trial& trial) {
    constexpr const char* verdicts[] = {"good", "undecided", "not measured", "bad"};
    const Gate& gate = trial.gate;
    std::optional<double> percent;
    if (gate.worst && (gate.worst->estimate != 0 || gate.answer != Gate::Answer::failed))
      percent = as_percent(gate.worst->estimate);
    const Bisection::Step& step = found_.steps.emplace_back(Bisection::Step{
        describe(commit), trial.has_built ? verdicts[static_cast<std::size_t>(gate.answer)] : "not built", percent,
        gate.why});
    if (gate.answer == Gate::Answer::failed && gate.worst && gate.worst->estimate > 0)
      step_threshold_ = std::min(std::max(std::expm1(gate.worst->estimate / 2), found_.threshold / 2),
                                 step_threshold_.value_or(INFINITY));
    say(fmt::format("{} is {}: {}.", step.commit.label(), step.verdict, gate.why));
    return gate.answer == Gate::Answer::passed   ? Speed::fast
           : gate.answer == Gate::Answer::failed ? Speed::slow
                                                 : Speed::unknown;
  }

  /// The search then goes by the metric that grew most surely, and asks of each commit whether it has half of that
  /// growth.
  bool find_regression(const std::string& bad) {
    const Trial trial = measure(good_, bad, runs_);
    const Speed speed = note_step(bad, trial);
    if (speed != Speed::slow || !trial.gate.worst) {
      found_.result = speed == Speed::fast ? Bisection::Result::no_regression : Bisection::Result::not_measured;
      found_.conclusion =
          fmt::format("There is nothing to bisect, since {} {} {}: {}.", short_commit(bad),
                      speed == Speed::fast ? "passes the gate against" : "could not be shown to be slower than",
                      short_commit(good_), trial.gate.why);
      return false;
    }
    gate_on_ = options_.settings.own["gate_on"] = {found_.metric = trial.gate.worst->name};
    whole_loss_ = trial.gate.worst->estimate;
    phase_ = trial.phases[1][trial.worst_phase].phase;
    const std::vector<Side> sides = trial.sides();
    const Comparison comparison(sides, found_.threshold);
    const Judgement* gpu = comparison.judgement_of(metric::gpu_time.name, comparison.contrasts.front());
    has_slower_gpu_ = gpu != nullptr && gpu->outcome == Outcome::slower;
    return true;
  }

  /// Follows first parents back from a slow commit. If a merge is to blame, it goes on in the branch that was merged.
  std::vector<std::string> search(const std::string& slow, const std::string& base) {
    const auto judge = [this](const std::string& commit, const std::vector<std::string>& open) {
      std::erase_if(trees_, [&](const auto& tree) {
        return tree.first != good_ && tree.first != open.front() && tree.first != open.back();
      });
      say(fmt::format("trying {}.", describe(commit).label()));
      return note_step(commit, measure(good_, commit, runs_));
    };
    std::vector<std::string> suspects = find_first_slow(
        git_list(root_, {"rev-list", "--first-parent", "--reverse", slow, "^" + base, "^" + good_}), judge);
    const std::vector<std::string> parents = git_list(root_, {"rev-parse", suspects.back() + "^@"});
    for (std::size_t at = 1; at < parents.size() && suspects.size() == 1; ++at) {
      const bool is_new = !git(root_, {"rev-list", "-1", parents[at], "^" + parents[0], "^" + good_}).empty();
      if (is_new && judge(parents[at], {parents[0], suspects[0]}) == Speed::slow)
        return search(parents[at], parents[0]);
    }
    return suspects;
  }

  /// One wrong step would lead to an innocent commit, so the suspect is measured against its own parent.
  void confirm(const std::vector<std::string>& suspects) {
    for (const std::string& id : suspects) found_.suspects.push_back(describe(id));
    const std::vector<std::string> parents = git_list(root_, {"rev-parse", suspects.front() + "^@"});
    const std::string &before = parents.empty() ? good_ : parents.front(), &after = suspects.back();
    std::erase_if(trees_, [&](const auto& tree) { return tree.first != before && tree.first != after; });
    if (has_slower_gpu_ && !has_gpu_level_) options_.settings.of_profile["gpu"] = {"shaders"};
    say(fmt::format("checking {} against {}.", short_commit(after), short_commit(before)));
    Trial trial = measure(before, after, std::max(runs_, runs_to_confirm), true);

    const bool is_confirmed = trial.gate.answer == Gate::Answer::failed;
    const std::string first = found_.suspects.front().label(), last = found_.suspects.back().label();
    found_.result = !is_confirmed         ? Bisection::Result::unconfirmed
                    : suspects.size() > 1 ? Bisection::Result::range
                                          : Bisection::Result::found;
    found_.conclusion =
        suspects.size() > 1
            ? fmt::format("The slowdown {} in one of the {} commits from {} to {}, which could not be told apart.",
                          is_confirmed ? "came" : "may have come", suspects.size(), first, last)
            : fmt::format(fmt::runtime(is_confirmed ? "The first slow commit is {}." : "The search ended at {}."),
                          last);
    if (!is_confirmed)
      found_.conclusion += fmt::format(
          " A direct comparison with the commit before did not confirm that: {}. The slowdown may have come in several "
          "steps.",
          trial.gate.why);
    if (trial.gate.answer == Gate::Answer::not_measured) return;
    found_.sides = trial.sides();
    const Comparison comparison(found_.sides, found_.threshold);
    if (is_confirmed) {
      found_.conclusion += fmt::format(" Against the commit before, {}. {}", trial.gate.why,
                                       conclusion_of(comparison, comparison.contrasts.front()));
      const double loss = trial.gate.worst.value_or(Gate::Loss{}).highest;
      if (loss > 0 && whole_loss_ - loss > std::log1p(found_.threshold))
        found_.conclusion +=
            fmt::format(" That is only a part of the whole {}. To look for the rest, bisect again from {}.",
                        signed_percent(as_percent(whole_loss_)), short_commit(after));
    }
    keep(trial);
  }

  void keep(Trial& trial) const {
    std::vector<std::string> command = {"frametap", "compare"};
    for (std::vector<PhaseRuns>& side : trial.phases) {
      for (PhaseRuns& each : side) {
        const Descriptor lock = results_.lock(each.iteration.benchmark);
        each.iteration.number = results_.history(each.iteration.benchmark, IterationPart::outline).next_number();
        results_.add(each.iteration);
      }
      command.push_back(results_.folder() / side[trial.worst_phase].iteration.name());
    }
    say("the runs of the last comparison are kept:\n" + shell_line(command));
  }

  const Benchmark& benchmark_;
  BenchOptions options_;
  Interrupts& interrupts_;
  std::string root_;
  Results results_;
  std::map<std::string, BuiltTree> trees_;
  std::string good_;
  std::vector<std::string> gate_on_;
  std::optional<std::string> phase_;
  std::optional<double> step_threshold_;
  double whole_loss_ = 0;
  std::size_t runs_ = 0;
  bool has_gpu_level_ = false, has_slower_gpu_ = false;
  Bisection found_;
};

}  // namespace

int run_bisect(const Benchmark& benchmark, const BenchOptions& options, const std::string& good,
               const std::string& bad) {
  return run_interruptibly("interrupted. The work trees are removed.", [&](Interrupts& interrupts) {
    const Bisection bisection = Bisect(benchmark, options, interrupts).run(good, bad);
    print_bisection(bisection, options.printing);
    return bisection.result == Bisection::Result::found ? 0 : 3;
  });
}

}  // namespace frametap::inline jobs
