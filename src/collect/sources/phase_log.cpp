#include "collect/sources/phase_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace frametap::inline collect {
namespace {

std::string phase_name_from(std::string_view printed) {
  std::string name = printable(trim(printed));
  const auto is_unfit = [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-' && c != '.'; };
  std::ranges::replace_if(name, is_unfit, '_');
  return name.empty() ? "phase" : name;
}

}  // namespace

void PhaseLog::take(Cue cue, std::string_view name, Nanoseconds time) {
  if (cue == Cue::phase_ready) {
    if (is_open_ && !std::exchange(is_ready_, true)) phases_.back().begin = time;
    return;
  }
  // Kit may copy each line of Python's output into its own log, which is on the console too.
  if (cue == Cue::phase_start && is_open_ && name == open_name_) return;
  if (std::exchange(is_open_, false)) phases_.back().end = time;
  if (cue != Cue::phase_start || phases_.size() > most_phases) return;

  const std::string wanted = phase_name_from(name);
  std::string unique = wanted;
  for (int number = 2; std::ranges::count(phases_, unique, &BenchPhase::name) > 0; ++number)
    unique = fmt::format("{}_{}", wanted, number);
  phases_.push_back({unique, time});
  open_name_ = name;
  is_open_ = true;
  is_ready_ = false;
}

std::string PhaseLog::as_fact() const {
  std::string fact;
  for (const BenchPhase& phase : phases_)
    fact += fmt::format("{} {} {}\n", phase.name, phase.begin.count(), phase.end.count());
  return fact;
}

std::vector<BenchPhase> phases_in(const std::string& fact) {
  std::vector<BenchPhase> phases;
  for (const std::string& line : split(fact, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() != 3) continue;
    phases.push_back(
        {words[0], Nanoseconds(parse_integer(words[1]).value_or(0)), Nanoseconds(parse_integer(words[2]).value_or(0))});
  }
  return phases;
}

}  // namespace frametap::inline collect
