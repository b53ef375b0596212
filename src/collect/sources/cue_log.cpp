#include "collect/sources/cue_log.h"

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

void CueLog::wake() {
  while (const std::optional<OutputWatch::Sighting> seen = output_.take_sighting()) {
    const Nanoseconds time = std::max(Nanoseconds{}, target_.scale.from_monotonic(seen->time));
    if ((seen->cue == Cue::start || seen->cue == Cue::phase_start) && target_.window.awaits_output())
      target_.window.see_output(time);
    if (seen->cue == Cue::stop) target_.window.see_stop_text(time);
    take_phase_cue(seen->cue, text_of(seen->name), time);
    target_.is_past_a_phase = !target_.run.phases.empty() && !is_open_;
  }
}

void CueLog::take_phase_cue(Cue cue, std::string_view name, Nanoseconds time) {
  std::vector<BenchPhase>& phases = target_.run.phases;
  if (cue == Cue::phase_ready) {
    if (is_open_ && !std::exchange(is_ready_, true)) phases.back().begin = time;
    return;
  }
  // Kit may copy each line of Python's output into its own log, which is on the console too.
  if (cue == Cue::phase_start && is_open_ && name == open_name_) return;
  if (std::exchange(is_open_, false)) phases.back().end = time;
  if (cue != Cue::phase_start || phases.size() > most_phases) return;

  const std::string wanted = phase_name_from(name);
  std::string unique = wanted;
  for (int number = 2; std::ranges::count(phases, unique, &BenchPhase::name) > 0; ++number)
    unique = fmt::format("{}_{}", wanted, number);
  phases.push_back({unique, time});
  open_name_ = name;
  is_open_ = true;
  is_ready_ = false;
}

}  // namespace frametap::inline collect
