#include "jobs/bench_rounds.h"

#include "base/message.h"
#include "base/text.h"
#include "bench/logged_run.h"
#include "bench/slicing.h"
#include "compare/comparison_words.h"
#include "import/marked.h"
#include "import/registry.h"
#include "system/process_memory.h"

namespace frametap::inline jobs {
namespace {

using namespace std::chrono_literals;

/// Without --max-time, a gate gives up once it has had both.
constexpr std::size_t usual_runs = 20;
constexpr Nanoseconds usual_time = 60s;

std::string standing_of(const Gate& gate) {
  if (!gate.worst) return "";
  return fmt::format("{} {} to {}", gate.worst->name, signed_percent(as_percent(gate.worst->lowest)),
                     signed_percent(as_percent(gate.worst->highest)));
}

}  // namespace

Rounds::Rounds(Series& own, Series* reference, const Results& results, Interrupts& interrupts)
    : own_(own),
      reference_(reference),
      results_(results),
      interrupts_(interrupts),
      method_(own.plan.settings.text("method").value_or("auto")) {}

RunSetting Rounds::setting(const std::string& count) const {
  RunSetting setting{results_, interrupts_};
  if (slice_ || !standing_.empty())
    setting.progress = fmt::format("{}{}{}", count, standing_.empty() ? "" : ", ", standing_);
  if (max_time_)
    setting.patience = std::max<Nanoseconds>({*max_time_ - (Clock::now() - start_), 10 * longest_round_, 10s});
  return setting;
}

/// Each pair is in random order, so that a machine that drifts favours neither side.
bool Rounds::add_pair(const std::string& count, bool reference_is_first) {
  for (Series* side : {reference_is_first ? reference_ : &own_, reference_is_first ? &own_ : reference_}) {
    if (side == nullptr) continue;
    const Clock::time_point start = Clock::now();
    if (!side->add(run_once(side->request(count), setting(count)), results_)) return false;
    longest_round_ = std::max<Nanoseconds>(longest_round_, Clock::now() - start);
  }
  return true;
}

bool Rounds::add_slices(const std::string& count) {
  Series *first = &own_, *second = reference_;
  if (random_() % 2 == 0) std::swap(first, second);
  auto runs = run_in_slices(first->request(count), second->request(count), slice_.value_or(0ns), setting(count));
  const bool has_first_run = first->add(std::move(runs[0]), results_);
  return second->add(std::move(runs[1]), results_) && has_first_run;
}

std::string Rounds::why_not_slices() {
  const Settings& settings = own_.plan.settings;
  std::string why;
  double memory = 0;
  fitting_slice_ = {};
  for (const Series* side : {&own_, reference_}) {
    double most_memory = 0;
    for (const PhaseRuns& phase : side->phases) {
      const Digest& run = phase.side.runs.back();
      const Slicing slicing = consider_slices(*with_frames(open_capture(run.path)));
      fitting_slice_ = std::max(fitting_slice_, slicing.slice);
      if (why.empty()) why = slicing.obstacle;
      const auto is_printed = [](const Metric& each) { return !each.id.is_measured_by_frametap; };
      if (why.empty() && (!settings.metrics.empty() || std::ranges::any_of(run.metrics, is_printed) ||
                          gates_on_figure(run, settings.list("gate_on"))))
        why = "the app's own figures would include the time for which it is stopped";
      if (const Metric* resident = run.find(metric::resident_memory.name))
        most_memory = std::max(most_memory, resident->sample.value * 0x1p20);
    }
    memory += most_memory;
  }
  if (why.empty() && !slice_ && memory > 0.8 * static_cast<double>(available_memory()))
    why = "the two sides may not fit in memory together";
  return why;
}

void Rounds::start_over() {
  own_.start_over(results_), reference_->start_over(results_);
  standing_.clear();
}

/// The first pair runs whole, to show what the app is like. It counts only if the others run whole too.
bool Rounds::choose_method(const std::string& count) {
  if (!add_pair(count, true)) return false;
  const std::string obstacle = why_not_slices();
  if (!obstacle.empty() && method_ == "auto") {
    say(fmt::format("the two sides run in pairs, one after the other. Slices would not be sound, since {}.", obstacle));
    return method_ = "pairs", true;
  }
  if (!(doubt_ = obstacle).empty()) warn(fmt::format("slices may mislead, since {}.", doubt_));
  slice_ = fitting_slice_;
  say(
      fmt::format("the two sides run in slices: they take turns of about {:.0f} ms, so that they meet the same load. "
                  "That first pair does not count.",
                  1e3 * to_seconds(*slice_)));
  start_over();
  return add(count);
}

bool Rounds::add(const std::string& count) {
  if (reference_ == nullptr || method_ == "pairs") return add_pair(count, random_() % 2 == 0 || own_.runs() == 0);
  if (!slice_) return choose_method(count);
  const bool has_run = add_slices(count);
  // Two copies of an app may get in each other's way, as by a lock file or a port.
  const std::string obstacle = has_run            ? why_not_slices()
                               : own_.runs() == 1 ? "the two sides failed to run at the same time"
                                                  : "";
  if (method_ == "slices" && has_run && doubt_.empty()) doubt_ = obstacle;
  if (method_ == "slices" || obstacle.empty()) return has_run;
  say(fmt::format("starting over in pairs, one side after the other. Slices are not sound, since {}.", obstacle));
  method_ = "pairs", slice_.reset();
  start_over();
  return add("pair 1");
}

void Rounds::run(std::size_t runs) {
  while (own_.runs() < runs && add(runs > 1 ? fmt::format("run {} of {}", own_.runs() + 1, runs) : "")) {
  }
}

bool Rounds::is_time_up() const {
  if (own_.runs() >= most_runs) return true;
  // More runs do little against a stored reference.
  if (!max_time_ && (own_.runs() < usual_runs || reference_ == nullptr)) return own_.runs() >= usual_runs;
  return own_.runs() >= 2 && Clock::now() - start_ + longest_round_ > max_time_.value_or(usual_time);
}

Gate Rounds::run_gate(std::size_t first_runs, const std::function<Gate(double)>& ask) {
  if (const Nanoseconds asked = parse_time(own_.plan.settings.text("max_time").value_or("0"), in_seconds); asked > 0ns)
    max_time_ = asked;
  const char* unit = reference_ != nullptr ? "pair" : "run";
  for (Looks looks(first_runs);;) {
    const Clock::time_point start = Clock::now();
    if (!add(fmt::format("{} {}", unit, own_.runs() + 1))) return {Gate::Answer::not_measured, "a run failed"};
    // The first may have been made twice.
    longest_round_ =
        std::max<Nanoseconds>(longest_round_, (Clock::now() - start) / (own_.runs() == 1 && slice_ ? 2 : 1));
    const bool is_last = is_time_up() && (max_time_ || own_.runs() >= first_runs);
    const std::optional<double> error_rate = looks.take(own_.runs(), is_last);
    if (!error_rate && !shows_progress()) continue;
    Gate gate = ask(error_rate.value_or(0.025));
    standing_ = standing_of(gate);
    if (!error_rate) continue;
    if (gate.answer == Gate::Answer::passed && !doubt_.empty())
      return {Gate::Answer::not_measured,
              fmt::format("slices may hide a regression, since {}; use --method auto", doubt_)};
    if (gate.answer != Gate::Answer::undecided) return gate;
    say(fmt::format("undecided after {} and {:.0f} s{}{}.", counted(own_.runs(), unit),
                    to_seconds(Clock::now() - start_), standing_.empty() ? "" : ": ", standing_));
    if (is_last && reference_ != nullptr) gate.why += "; a longer --max-time may settle it";
    if (is_last) return gate;
  }
}

std::string new_pairing() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace frametap::inline jobs
