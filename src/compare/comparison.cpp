#include "compare/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "compare/function_changes.h"
#include "compare/zone_changes.h"

namespace frametap::inline compare {
namespace {

/// Each keeps its place after the one that it follows in its own run.
std::vector<MetricRow> metric_rows(const std::vector<Side>& sides) {
  std::vector<MetricRow> rows;
  for (const Side& side : sides) {
    for (const Digest& run : side.runs) {
      auto index = rows.begin();
      for (const Metric& each : run.metrics) {
        const auto known = std::ranges::find(rows, each.name, &MetricRow::name);
        index = 1 + (known != rows.end() ? known : rows.insert(index, {each.name, each.id.unit, each.id}));
      }
    }
  }
  for (MetricRow& row : rows) {
    for (const Side& side : sides) {
      const std::vector<Sample> samples = samples_of(side, row.name);
      row.values.push_back(samples.empty() ? std::nullopt : std::optional(typical_value(samples)));
    }
  }
  return rows;
}

Outcome outcome_of_zones(const Comparison& comparison, const Contrast& contrast) {
  double gain = 0;
  for (const Contrast::Zone& zone : comparison.real_changes(contrast)) gain += comparison.gain(zone.row, contrast);
  double likely_gain = 0;
  for (const Contrast::Zone& zone : contrast.zones) {
    const Judgement& judgement = zone.judgement;
    if (judgement.outcome == Outcome::inconclusive && judgement.change && judgement.change->is_likely())
      likely_gain += comparison.gain(zone.row, contrast);
  }
  // What is sure does not decide if what is likely would turn it around.
  if (gain * (gain + likely_gain) < 0) return Outcome::inconclusive;
  if (gain != 0) return gain > 0 ? Outcome::slower : Outcome::faster;
  const auto is_same = [](const Contrast::Zone& zone) { return zone.judgement.outcome == Outcome::same; };
  return !contrast.zones.empty() && std::ranges::all_of(contrast.zones, is_same) && contrast.added.empty() &&
                 contrast.removed.empty()
             ? Outcome::same
             : Outcome::inconclusive;
}

void add_once(const std::string& warning, std::vector<std::string>& warnings) {
  if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(warning);
}

/// Each condition is named once, with the first two runs that differ in it.
void warn_of_differences(const std::vector<Side>& sides, std::vector<std::string>& warnings) {
  struct Seen {
    std::string value;
    const Side* side;
    const Digest* run;
    bool is_told = false;
  };
  std::map<std::string, Seen> seen;
  for (const Side& side : sides) {
    for (const Digest& run : side.runs) {
      std::map<std::string, std::string> conditions = run.conditions;
      conditions["measuring tools"] = run.tool;
      // The reference and the new side matter, and an iteration between them only shows the trend.
      if (&side != &sides.front() && &side != &sides.back()) conditions.erase("methods");
      for (const auto& [name, value] : conditions) {
        Seen& first = seen.try_emplace(name, Seen{value, &side, &run}).first->second;
        // Two benchmarks that are run against each other are meant to differ so.
        const bool is_meant = are_paired(*first.side, side) && (name == "arguments" || name.ends_with("variables"));
        const bool has_only_moved = name == "arguments" && !side.setup.empty() && side.setup == first.side->setup;
        if (first.value == value || is_meant || has_only_moved || std::exchange(first.is_told, true)) continue;
        const bool is_within = first.side == &side;
        const auto [theirs, its] = where_they_differ(first.value, value);
        warnings.push_back(fmt::format("the {} differ: {} has {}, and {} has {}.", name,
                                       is_within ? first.run->path : first.side->name, theirs,
                                       is_within ? run.path : side.name, its));
      }
    }
  }
}

/// A governor moves a clock a little in every run, so only a large difference between two sides is told.
void warn_of_clocks(const Side& reference, const Side& other, std::vector<std::string>& warnings) {
  for (const auto& entry : reference.runs.front().clocks) {
    const auto mean_of = [&device = entry.first](const Side& side) {
      double sum = 0, count = 0;
      for (const Digest& run : side.runs) {
        if (run.clocks.contains(device)) sum += run.clocks.at(device), ++count;
      }
      return count > 0 ? sum / count : 0;
    };
    const double before = mean_of(reference), after = mean_of(other);
    if (after > 0 && std::abs(after - before) > 0.05 * before)
      warnings.push_back(fmt::format("the clocks of the {} differ: {} ran at {:.0f} MHz on average, and {} at {:.0f}.",
                                     entry.first, reference.name, before, other.name, after));
  }
}

std::vector<std::string> warnings_of(const Comparison& comparison) {
  std::vector<std::string> warnings;
  warn_of_differences(comparison.sides, warnings);
  warn_of_clocks(comparison.sides.front(), comparison.sides.back(), warnings);
  for (const Side& side : comparison.sides) {
    for (const Digest& run : side.runs) {
      if (run.flaw.exists()) add_once(fmt::format("{} {}.", run.path, run.flaw.predicate()), warnings);
      for (const std::string& warning : run.warnings) add_once(warning, warnings);
    }
    std::vector<std::string> patchy;
    for (const MetricRow& row : comparison.metrics) {
      const std::size_t count = samples_of(side, row.name).size();
      if (count > 0 && count < side.runs.size()) patchy.push_back(row.name);
    }
    if (!patchy.empty()) add_once(fmt::format("only some runs of {} have {}.", side.name, first_few(patchy)), warnings);
  }
  return warnings;
}

Judgement judge_metric(const MetricId& id, std::span<const Sample> before, std::span<const Sample> after, Design design,
                       std::size_t runs, double threshold) {
  const bool is_count = id.kind == MetricId::Kind::count;
  if (is_count || id.kind == MetricId::Kind::figure) {
    if (const std::optional<Judgement> exact = judge_exactly(before, after)) return *exact;
  }
  if (id.is_rate()) design.contention *= -1;
  // A run that lacks the metric breaks the pairs, and the machine's load does not move memory or counts.
  if (design.order == Design::Order::in_pairs ? before.size() != runs : id.is_memory() || is_count)
    design = {Design::Order::in_turns};
  return judge_change(estimate_change(before, after, design), threshold, id.is_rate());
}

/// The app's own clock runs on while it is stopped, so in slices a figure that varies may be a time that is wrong.
void drop_doubtful_figures(Comparison& comparison) {
  const auto is_sliced = [](const Side& side) { return side.runs.front().ran_in_slices(); };
  if (std::ranges::none_of(comparison.sides, is_sliced)) return;
  std::vector<std::string> dropped;
  std::erase_if(comparison.metrics, [&](const MetricRow& row) {
    const auto varies = [&](const Side& side) {
      const std::vector<Sample> samples = samples_of(side, row.name);
      return is_sliced(side) && !samples.empty() && !judge_exactly(samples, samples);
    };
    return row.id.kind == MetricId::Kind::figure && std::ranges::any_of(comparison.sides, varies) &&
           (dropped.push_back(row.name), true);
  });
  if (!dropped.empty())
    comparison.warnings.push_back(
        fmt::format("these figures of the app's are left out, since slices would distort any that is a time: {}. "
                    "`frametap bench --method pairs` compares them.",
                    first_few(dropped)));
}

bool took_turns(const Side& ref, const Side& now) {
  std::vector<std::pair<std::string, bool>> starts;
  for (const Side* side : {&ref, &now}) {
    for (const Digest& run : side->runs) starts.emplace_back(run.started, side == &now);
  }
  std::ranges::sort(starts);
  std::size_t turns = 0;
  for (std::size_t i = 1; i < starts.size(); ++i) turns += starts[i].second != starts[i - 1].second ? 1 : 0;
  return !starts.front().first.empty() && turns >= std::max<std::size_t>({ref.runs.size(), now.runs.size(), 2});
}

}  // namespace

std::vector<Sample> samples_of(const Side& side, const std::string& name) {
  std::vector<Sample> samples;
  for (const Digest& run : side.runs) {
    if (const Metric* found = run.find(name)) samples.push_back(found->sample);
  }
  return samples;
}

std::vector<std::string> times_beside_frame_time(const Comparison& comparison) {
  std::vector<std::string> names = {metric::cpu_time.name, metric::process_cpu_time.name, metric::gpu_time.name,
                                    isaac_gpu_time};
  for (const MetricRow& row : comparison.metrics) {
    if (row.is_of_stream()) names.push_back(row.name);
  }
  return names;
}

std::optional<double> contention_of(const Side& side) {
  double lengthening = 0;
  for (const Digest& run : side.runs) {
    if (!run.contention) return std::nullopt;
    lengthening -= std::log1p(-*run.contention) / static_cast<double>(side.runs.size());
  }
  return -std::expm1(-lengthening);
}

Design design_of(const Side& ref, const Side& now) {
  if (are_paired(ref, now)) return {Design::Order::in_pairs};
  if (took_turns(ref, now)) return {Design::Order::in_turns};
  const std::optional<double> before = contention_of(ref), after = contention_of(now);
  return {Design::Order::apart, before && after ? std::log1p(-*before) - std::log1p(-*after) : 0};
}

Comparison::Comparison(const std::vector<Side>& all, double threshold_part)
    : sides(all), threshold(threshold_part), metrics(metric_rows(all)) {
  warnings = warnings_of(*this);
  drop_doubtful_figures(*this);
  if (sides.size() > 1) contrasts.push_back({0, design_of(sides.front(), sides.back())});
  if (sides.size() > 2) contrasts.push_back({last() - 1, design_of(sides[last() - 1], sides.back())});
  compare_zones(*this);
  for (Contrast& contrast : contrasts) {
    const Side &ref = sides[contrast.side], &now = sides.back();
    for (const MetricRow& row : metrics) {
      std::optional<Judgement>& judgement = contrast.metrics.emplace_back();
      const std::vector<Sample> before = samples_of(ref, row.name), after = samples_of(now, row.name);
      if (before.empty() || after.empty()) continue;
      judgement = judge_metric(row.id, before, after, contrast.design, ref.runs.size(), threshold);
    }
    compare_functions(*this, contrast);
    const Judgement* of_frames = judgement_of(metric::frame_time.name, contrast);
    contrast.outcome = of_frames != nullptr ? of_frames->outcome : outcome_of_zones(*this, contrast);
    contrast.is_indicative = ref.runs.size() == 1 || now.runs.size() == 1;
  }
}

const Judgement* Comparison::judgement_of(std::string_view metric_name, const Contrast& contrast) const {
  const auto row = std::ranges::find(metrics, metric_name, &MetricRow::name);
  if (row == metrics.end()) return nullptr;
  const std::optional<Judgement>& judgement = contrast.metrics[static_cast<std::size_t>(row - metrics.begin())];
  return judgement ? &*judgement : nullptr;
}

std::vector<Contrast::Zone> Comparison::real_changes(const Contrast& contrast) const {
  std::vector<Contrast::Zone> real;
  std::ranges::copy_if(contrast.zones, std::back_inserter(real), &Judgement::is_real, &Contrast::Zone::judgement);
  std::ranges::stable_sort(real, {}, [&](const Contrast::Zone& zone) { return -std::abs(gain(zone.row, contrast)); });
  return real;
}

}  // namespace frametap::inline compare
