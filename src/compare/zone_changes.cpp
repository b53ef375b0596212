#include "compare/zone_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "compare/zone_match.h"

namespace frametap::inline compare {
namespace {

/// One row in one run.
struct ZoneCell {
  double calls = 0;
  ZoneDigest::Time time;
  ZoneDigest::Time own;
  std::optional<Sample::StandardError> standard_error;

  void add(const ZoneDigest& zone) {
    const double total = time.total + zone.time.total;
    if (calls == 0 || total == 0) {
      standard_error = zone.standard_error;
    } else if (standard_error || zone.standard_error) {
      // A part whose noise is not known may be anything.
      const Sample::StandardError mine = standard_error.value_or(Sample::StandardError{1, 1}),
                                  its = zone.standard_error.value_or(Sample::StandardError{1, 1});
      const double my_error = mine.error * time.total, its_error = its.error * zone.time.total;
      standard_error = {std::hypot(my_error, its_error) / total, my_error > its_error ? mine.freedom : its.freedom};
    }
    calls += zone.calls;
    time = {total, time.in_frames + zone.time.in_frames};
    own = {own.total + zone.own.total, own.in_frames + zone.own.in_frames};
  }
};

/// What a run's times are multiplied by.
struct RunScale {
  double in_frames;
  double outside;

  [[nodiscard]] double of(const ZoneDigest::Time& time) const {
    return time.in_frames * in_frames + std::max(0.0, time.total - time.in_frames) * outside;
  }
};

/// Start-up does not grow with the number of frames, so every run's is spread over as many as the reference has.
RunScale scale_by_frames(const Digest& run, const Digest& ref) {
  const bool has_start_up = run.timed_frames < run.frames;
  return {(has_start_up ? (ref.frames - 1) / ref.frames : 1) / run.timed_frames, 1 / ref.frames};
}

/// The median, of values with their weights. Between two middle ones, it is as near to 1 as it can be.
double weighted_middle(std::vector<std::pair<double, double>> values) {
  double half = 0;
  for (const auto& [value, weight] : values) half += weight / 2;
  if (half == 0) return 1;
  std::ranges::sort(values);
  double below = 0;
  for (std::size_t i = 0; i + 1 < values.size(); ++i) {
    below += values[i].second;
    if (below >= half) return below > half ? values[i].first : std::clamp(1.0, values[i].first, values[i + 1].first);
  }
  return values.back().first;
}

/// Most zones run so many times a frame, so the middle ratio of their calls is that of the runs' lengths.
struct LengthRatio {
  double by_number;  ///< Of most zones.
  double by_time;    ///< Of the zones that take most of the time, which a frame's own zone does.

  [[nodiscard]] bool is_clear() const { return std::abs(std::log(by_number / by_time)) < 0.05; }
  /// People mostly make runs of one length.
  [[nodiscard]] double likeliest() const {
    return is_clear() || std::abs(std::log(by_number)) <= std::abs(std::log(by_time)) ? by_number : by_time;
  }
};

LengthRatio ratio_of_calls(const std::vector<ZoneCell>& run, const std::vector<ZoneCell>& ref) {
  // A zone with fewer calls is of start-up, or holds the whole run.
  constexpr double fewest_calls = 10;
  std::vector<std::pair<double, double>> all, timed;
  for (std::size_t row = 0; row < run.size(); ++row) {
    if (run[row].calls == 0 || ref[row].calls == 0) continue;
    all.emplace_back(run[row].calls / ref[row].calls, 1);
    if (ref[row].calls >= fewest_calls && ref[row].time.total > 0)
      timed.emplace_back(all.back().first, ref[row].time.total);
  }
  const double by_number = weighted_middle(std::move(all));
  return {by_number, timed.empty() ? by_number : weighted_middle(std::move(timed))};
}

class ZoneComparer {
 public:
  explicit ZoneComparer(Comparison& comparison) : comparison_(comparison) {
    for (const Side& side : comparison.sides) {
      first_runs_.push_back(runs_.size());
      for (const Digest& run : side.runs) {
        if (!run.kinds.empty()) runs_.push_back(&run);
      }
    }
    first_runs_.push_back(runs_.size());
  }

  void compare() {
    if (runs_.empty()) return;
    comparison_.is_by_frame = std::ranges::all_of(runs_, [](const Digest* run) { return run->timed_frames > 0; });
    comparison_.has_own_times = std::ranges::all_of(runs_, &Digest::has_own_times);
    measure();
    for (Contrast& contrast : comparison_.contrasts) contrast_with(contrast);
    const auto self = std::ranges::find_if(runs_, &Digest::has_self_times);
    const auto whole = std::ranges::find_if_not(runs_, &Digest::has_self_times);
    if (self != runs_.end() && whole != runs_.end())
      note_mismatch(fmt::format("{} has self times, and {} seems to have whole ones; compare like with like",
                                (*self)->path, (*whole)->path));
  }

 private:
  void note_mismatch(const std::string& why) {
    comparison_.mismatch = why;
    comparison_.warnings.push_back(why + ".");
  }

  RunScale scale_by_calls(std::size_t run, const std::vector<ZoneCell>& cells, const std::vector<ZoneCell>& first) {
    const LengthRatio ratio = ratio_of_calls(cells, first);
    if (!ratio.is_clear() && comparison_.mismatch.empty())
      note_mismatch(fmt::format(
          "by its zones' calls, {} is either {:.3g} or {:.3g} times as long as {}; name a zone that runs once a frame "
          "with --frame-marker",
          runs_[run]->path, ratio.by_time, ratio.by_number, runs_.front()->path));
    comparison_.length_ratio = ratio.likeliest();
    return {1 / comparison_.length_ratio, 1 / comparison_.length_ratio};
  }

  [[nodiscard]] std::span<const Sample> samples(std::size_t row, std::size_t side) const {
    return std::span(samples_).subspan(row * runs_.size() + first_runs_[side],
                                       first_runs_[side + 1] - first_runs_[side]);
  }

  void measure() {
    const std::vector<std::vector<std::size_t>> rows_of_runs = match_zones(runs_, comparison_.zones);
    const std::size_t rows = comparison_.zones.size(), sides = comparison_.sides.size();
    samples_.resize(rows * runs_.size());
    comparison_.levels.resize(rows * sides);
    std::vector<ZoneCell> first;
    for (std::size_t run = 0, side = 0; run < runs_.size(); ++run) {
      while (run == first_runs_[side + 1]) ++side;
      std::vector<ZoneCell> cells(rows);
      for (std::size_t i = 0; i < runs_[run]->zones.size(); ++i) cells[rows_of_runs[run][i]].add(runs_[run]->zones[i]);
      const RunScale scale = comparison_.is_by_frame ? scale_by_frames(*runs_[run], *runs_.front())
                             : run > 0               ? scale_by_calls(run, cells, first)
                                                     : RunScale{1, 1};
      const auto count = static_cast<double>(first_runs_[side + 1] - first_runs_[side]);
      for (std::size_t row = 0; row < rows; ++row) {
        samples_[row * runs_.size() + run] = {scale.of(cells[row].time), cells[row].standard_error};
        ZoneLevel& level = comparison_.levels[row * sides + side];
        level.calls += cells[row].calls / count;
        level.total += cells[row].time.total / count;
        level.own += scale.of(cells[row].own) / count;
        if (run + 1 == first_runs_[side + 1]) level.scaled = typical_value(samples(row, side));
      }
      if (run == 0) first = std::move(cells);
    }
  }

  [[nodiscard]] bool holds(std::size_t side, ZoneKind kind) const {
    const auto first = runs_.begin() + static_cast<std::ptrdiff_t>(first_runs_[side]);
    const auto last = runs_.begin() + static_cast<std::ptrdiff_t>(first_runs_[side + 1]);
    return std::any_of(first, last, [kind](const Digest* run) { return run->kinds.contains(kind); });
  }

  void sort_by_total(std::vector<std::size_t>& rows, std::size_t side) const {
    std::vector<std::pair<double, std::size_t>> keyed;
    keyed.reserve(rows.size());
    for (const std::size_t row : rows) keyed.emplace_back(-comparison_.level(row, side).total, row);
    std::ranges::sort(keyed, [this](const auto& a, const auto& b) {
      const ZoneDigest &one = *comparison_.zones[a.second].zone, &other = *comparison_.zones[b.second].zone;
      return a.first != b.first ? a.first < b.first : std::tie(one.name, one.file) < std::tie(other.name, other.file);
    });
    std::ranges::transform(keyed, rows.begin(), [](const auto& entry) { return entry.second; });
  }

  void contrast_with(Contrast& contrast) {
    const std::size_t ref = contrast.side, now = comparison_.last();
    std::vector<std::size_t> shared;
    std::map<std::size_t, std::set<ZoneKind>> lacking;
    for (std::size_t row = 0; row < comparison_.zones.size(); ++row) {
      const bool was = comparison_.level(row, ref).calls > 0, is = comparison_.level(row, now).calls > 0;
      const ZoneKind kind = comparison_.zones[row].zone->kind;
      if (was == is) {
        if (is) shared.push_back(row);
      } else if (!holds(is ? ref : now, kind)) {
        lacking[is ? ref : now].insert(kind);
      } else {
        (is ? contrast.added : contrast.removed).push_back(row);
      }
    }
    sort_by_total(shared, ref);
    sort_by_total(contrast.added, now);
    sort_by_total(contrast.removed, ref);
    judge(shared, contrast);
    for (const auto& [side, kinds] : lacking) warn_of(side, kinds);
  }

  void judge(const std::vector<std::size_t>& rows, Contrast& contrast) const {
    const std::size_t ref = contrast.side, now = comparison_.last();
    std::vector<double> p_values;
    contrast.zones.reserve(rows.size());
    for (const std::size_t row : rows) {
      std::optional<Change> change = estimate_change(samples(row, ref), samples(row, now), contrast.design);
      if (change && change->error) {
        // Rounded down, so that zones share their quantiles and no interval narrows.
        change->freedom = std::floor(change->freedom * 10 + 1e-6) / 10;
        // One that is above 5% by itself only adds to the count.
        p_values.push_back(std::abs(change->own_estimate()) > change->margin(0.025) ? change->p_value() : 1);
      }
      contrast.zones.push_back({row, {change}});
    }
    const double shared = shared_p_value(p_values);
    auto p_value = p_values.begin();
    for (auto& [row, judgement] : contrast.zones) {
      const bool may_be_real = judgement.change && judgement.change->error && *p_value++ <= shared;
      judgement = judge_change(judgement.change, comparison_.threshold, false, may_be_real);
      // From no time at all, or to none, has no ratio.
      if (const double gain = comparison_.gain(row, contrast); !judgement.change)
        judgement.outcome = gain > 0 ? Outcome::slower : gain < 0 ? Outcome::faster : Outcome::same;
    }
  }

  void warn_of(std::size_t side, const std::set<ZoneKind>& kinds) {
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const ZoneKind kind : kinds) names.emplace_back(zone_kinds[static_cast<std::size_t>(kind)].second);
    const std::string warning = fmt::format("{} does not hold {}, so those are not compared.",
                                            comparison_.sides[side].name, join(names, " or "));
    if (std::ranges::find(comparison_.warnings, warning) == comparison_.warnings.end())
      comparison_.warnings.push_back(warning);
  }

  Comparison& comparison_;
  std::vector<const Digest*> runs_;      ///< Those that can have zones.
  std::vector<std::size_t> first_runs_;  ///< By side, and one more.
  std::vector<Sample> samples_;          ///< By row, then by run.
};

}  // namespace

void compare_zones(Comparison& comparison) { ZoneComparer(comparison).compare(); }

}  // namespace frametap::inline compare
