#include "compare/comparison_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace frametap::inline compare {
namespace {

class Conclusion {
 public:
  Conclusion(const Comparison& comparison, const Contrast& contrast) : comparison_(comparison), contrast_(contrast) {}

  [[nodiscard]] std::string text() const {
    const Judgement* frames = comparison_.judgement_of(metric::frame_time.name, contrast_);
    std::vector<std::string> sentences;
    if (frames != nullptr) sentences.push_back(about_frames(*frames) + about_cpu_and_gpu(*frames) + ".");
    if (std::string counts = about_counts(); !counts.empty()) sentences.push_back(std::move(counts));
    const std::string functions = about_functions();
    if (std::string zones = about_zones(functions.empty() ? frames : nullptr); !zones.empty())
      sentences.push_back(std::move(zones));
    if (!functions.empty()) sentences.push_back(functions);
    if (std::string shader = about_shaders(); !shader.empty()) sentences.push_back(std::move(shader));
    if (sentences.empty()) sentences.emplace_back("The two sides have no frame time and no zone in common.");
    if (contrast_.is_indicative) sentences.emplace_back("With a single run on a side, this is only indicative.");
    return join(sentences, " ");
  }

 private:
  [[nodiscard]] std::string about_frames(const Judgement& frames) const {
    const MetricRow& row = *std::ranges::find(comparison_.metrics, metric::frame_time.name, &MetricRow::name);
    std::string figures = fmt::format("{} to {} ms", short_number(row.values[contrast_.side].value_or(0)),
                                      short_number(row.values.back().value_or(0)));
    if (const auto interval = frames.interval())
      figures +=
          fmt::format("; 95% interval {} to {}", signed_percent(interval->first), signed_percent(interval->second));
    const std::string& other = comparison_.sides[contrast_.side].name;
    const double percent = frames.percent().value_or(0);
    if (frames.is_real())
      return fmt::format("Frame time is {:.1f}% {} than in {} ({})", std::abs(percent), name_of(frames.outcome), other,
                         figures);
    if (frames.outcome == Outcome::same)
      return fmt::format("Frame time is the same as in {}, within {:.3g}% ({})", other, 100 * comparison_.threshold,
                         figures);
    return fmt::format("Frame time changed by {} from {} ({}), which is inconclusive: {}", signed_percent(percent),
                       other, figures, remedy(frames.change.value_or(Change{})));
  }

  [[nodiscard]] std::string remedy(const Change& change) const {
    const Side &ref = comparison_.sides[contrast_.side], &now = comparison_.sides.back();
    if (std::abs(change.excess) > std::max(change.margin(0.025) / 2, 0.02)) {
      return fmt::format(
          "the app waited for a CPU for {:.0f}% of its time there and for {:.0f}% now, so the machine's other load may "
          "explain it; `frametap bench --against` runs the two sides in turns, under the same load",
          100 * contention_of(ref).value_or(0), 100 * contention_of(now).value_or(0));
    }
    const std::size_t runs = runs_to_settle(change, comparison_.threshold);
    const std::string enough =
        runs <= 100 ? fmt::format("about {} runs", runs) : "only a quieter machine or over 100 runs";
    if (contrast_.design.order != Design::Order::apart) return enough + " a side would settle it";
    return fmt::format(
        "the machine may have changed between the two sides; {} a side would settle it, if they take turns as with "
        "`frametap bench --against`",
        enough);
  }

  /// A display may hide them from the frame time.
  [[nodiscard]] std::string about_cpu_and_gpu(const Judgement& frames) const {
    std::vector<std::string> changes;
    for (const std::string& name : times_beside_frame_time(comparison_)) {
      const Judgement* its = comparison_.judgement_of(name, contrast_);
      if (its != nullptr && its->is_real())
        changes.push_back(
            fmt::format("{} is {:.1f}% {}", name, std::abs(its->percent().value_or(0)), name_of(its->outcome)));
    }
    return changes.empty() ? "" : (frames.outcome == Outcome::same ? ", but " : "; ") + listed(changes);
  }

  /// Whether every run of one side has more than every run of the other.
  static bool are_apart(const std::vector<Sample>& before, const std::vector<Sample>& after) {
    const auto [low, high] = std::ranges::minmax(before, {}, &Sample::value);
    const auto [lowest, highest] = std::ranges::minmax(after, {}, &Sample::value);
    return lowest.value > high.value * (1 + 1e-12) || low.value > highest.value * (1 + 1e-12);
  }

  /// The graphics functions that are called more or less often, by the size of the change.
  [[nodiscard]] std::vector<std::string> changed_calls() const {
    const Side &ref = comparison_.sides[contrast_.side], &now = comparison_.sides.back();
    std::map<std::string, std::array<std::vector<Sample>, 2>> counts;
    for (const Side* side : {&ref, &now}) {
      for (const Digest& run : side->runs) {
        if (run.calls.empty()) return {};
        for (const auto& [name, count] : run.calls) counts[name][side == &now ? 1 : 0].push_back(count);
      }
    }
    std::vector<std::pair<double, std::string>> changes;
    for (auto& [name, sides] : counts) {
      auto& [before, after] = sides;
      before.resize(ref.runs.size()), after.resize(now.runs.size());
      const std::optional<Judgement> exact = judge_exactly(before, after);
      if (exact && exact->is_real()) changes.emplace_back(typical_value(after) - typical_value(before), name);
    }
    std::ranges::stable_sort(changes, std::greater(), [](const auto& each) { return std::abs(each.first); });
    std::vector<std::string> texts;
    for (const auto& [gain, name] : std::span(changes).first(std::min<std::size_t>(changes.size(), 3)))
      texts.push_back(fmt::format("{} ({}{})", name, gain > 0 ? "+" : "", short_count(gain)));
    if (changes.size() > texts.size()) texts.push_back(counted(changes.size() - texts.size(), "other"));
    return texts;
  }

  /// A count that changed is told of, however little it changed. So is a figure of the app's that really did.
  [[nodiscard]] std::string about_counts() const {
    constexpr std::size_t most_told = 8;
    std::vector<std::string> changes, sentences;
    for (const MetricRow& row : comparison_.metrics) {
      const Judgement* judgement = comparison_.judgement_of(row.name, contrast_);
      if (judgement == nullptr || !row.id.is_amount() || row.id.is_memory()) continue;
      const bool is_count = row.id.kind == MetricId::Kind::count;
      if (!judgement->is_real() && !(is_count && row.name != metric::instructions.name &&
                                     are_apart(samples_of(comparison_.sides[contrast_.side], row.name),
                                               samples_of(comparison_.sides.back(), row.name))))
        continue;
      const double before = row.values[contrast_.side].value_or(0), after = row.values.back().value_or(0);
      const bool needs_all_digits = short_number(before) == short_number(after);
      const auto text = [&](double value) {
        return needs_all_digits || value == std::round(value) ? short_count(value) : short_number(value);
      };
      changes.push_back(
          fmt::format("{} went from {} to {}{}", row.name, text(before), text(after), is_count ? " a frame" : ""));
    }
    if (const std::size_t all = changes.size(); all > most_told + 1) {
      changes.resize(most_told);
      changes.push_back(fmt::format("{} other figures changed", all - most_told));
    }
    if (!changes.empty()) sentences.push_back(listed(changes) + ".");
    if (const std::vector<std::string> calls = changed_calls(); !calls.empty())
      sentences.push_back(fmt::format("A frame has a different number of calls of {}.", listed(calls)));
    return join(sentences, " ");
  }

  /// The real change that is largest in the direction of the frame time.
  [[nodiscard]] std::string about_functions() const {
    for (const FunctionChange& each : contrast_.functions) {
      const Outcome outcome = each.judgement.outcome;
      if (!each.judgement.is_real() || (outcome == Outcome::faster) != (contrast_.outcome == Outcome::faster)) continue;
      const bool has_no_name = each.name == each.module;
      return fmt::format("The {} that {} most is {}{}, from {} to {}{}.", has_no_name ? "code" : "function",
                         outcome == Outcome::slower ? "grew" : "shrank", has_no_name ? "without symbols, in " : "",
                         function_label(each, 80), short_time(each.before), short_time(each.after),
                         contrast_.functions_by_frame ? " a frame" : "");
    }
    return about_likely_function();
  }

  [[nodiscard]] std::string about_shaders() const {
    for (const auto& [row, judgement] : comparison_.real_changes(contrast_)) {
      const ZoneDigest& zone = *comparison_.zones[row].zone;
      if (zone.kind == ZoneKind::shader && judgement.outcome == Outcome::slower)
        return fmt::format("The shader that grew most is {}, by {}{}.", shortened(zone.name, 80),
                           short_time(comparison_.gain(row, contrast_)), comparison_.is_by_frame ? " a frame" : "");
    }
    return "";
  }

  /// A gate may be sure of the whole before it is sure of any part.
  [[nodiscard]] std::string about_likely_function() const {
    const Judgement* cpu = comparison_.judgement_of(metric::process_cpu_time.name, contrast_);
    if (cpu == nullptr || cpu->outcome != Outcome::slower || !contrast_.functions_by_frame ||
        contrast_.functions.empty())
      return "";
    const MetricRow& row = *std::ranges::find(comparison_.metrics, metric::process_cpu_time.name, &MetricRow::name);
    const double growth = 1e6 * (row.values.back().value_or(0) - row.values[contrast_.side].value_or(0));
    const FunctionChange& most = *std::ranges::max_element(
        contrast_.functions, {}, [](const FunctionChange& each) { return each.after - each.before; });
    if (most.after - most.before < growth / 2 || (most.judgement.change && !most.judgement.change->is_likely()))
      return "";
    return fmt::format("The function that grew most is probably {}, from {} to {} a frame.", function_label(most, 80),
                       short_time(most.before), short_time(most.after));
  }

  struct Suspect {
    double gain;
    std::size_t row;
    std::string change;
  };

  /// By self time where it is known, so that a zone is not blamed for those inside it.
  [[nodiscard]] double gain_of(std::size_t row) const {
    if (!comparison_.has_own_times) return comparison_.gain(row, contrast_);
    return comparison_.level(row, comparison_.last()).own - comparison_.level(row, contrast_.side).own;
  }

  /// Without it, the changes that are sure would seem to be the whole story where a likely one outweighs them.
  [[nodiscard]] std::string about_unsure_zone(double largest_sure) const {
    const Contrast::Zone* found = nullptr;
    double largest = std::abs(largest_sure);
    for (const Contrast::Zone& zone : contrast_.zones) {
      const std::optional<Change>& change = zone.judgement.change;
      if (zone.judgement.outcome != Outcome::inconclusive || !change) continue;
      const double gain = change->estimate > 0 ? gain_of(zone.row) : -gain_of(zone.row);
      if (gain > largest && change->is_likely()) largest = gain, found = &zone;
    }
    if (found == nullptr) return "";
    return fmt::format("; {} ({}) may matter more, or be noise", zone_label(comparison_.zones[found->row], 80),
                       signed_percent(found->judgement.percent().value_or(0)));
  }

  [[nodiscard]] std::vector<Suspect> suspects() const {
    std::vector<Suspect> all;
    const auto add = [&](std::size_t row, double sign, std::string change) {
      if (const double gain = gain_of(row); gain * sign > 0) all.push_back({gain, row, std::move(change)});
    };
    for (const auto& [row, judgement] : contrast_.zones) {
      const std::optional<double> percent = judgement.percent();
      if (judgement.is_real())
        add(row, judgement.outcome == Outcome::slower ? 1 : -1,
            percent ? signed_percent(*percent) : std::string(name_of(judgement.outcome)));
    }
    for (const std::size_t row : contrast_.added) add(row, 1, "new");
    for (const std::size_t row : contrast_.removed) add(row, -1, "gone");
    std::ranges::stable_sort(all, {}, [](const Suspect& suspect) { return -std::abs(suspect.gain); });
    return all;
  }

  [[nodiscard]] std::string about_zones(const Judgement* frames) const {
    if (contrast_.zones.empty() && contrast_.added.empty() && contrast_.removed.empty()) return "";
    const std::vector<Suspect> all = suspects();
    // What is small beside the largest, or beside a frame, accounts for nothing.
    double least = all.empty() ? 0 : 0.15 * std::abs(all.front().gain);
    if (const Metric* frame = comparison_.sides.back().runs.front().find(metric::frame_time.name);
        frame != nullptr && comparison_.is_by_frame)
      least = std::max(least, frame->sample.value * 1e6 / 1000);
    std::vector<std::string> grew, shrank;
    for (const auto& [gain, row, change] : all) {
      std::vector<std::string>& list = gain > 0 ? grew : shrank;
      if (std::abs(gain) < least || list.size() == 3) continue;
      list.push_back(fmt::format("{} ({}, {}{}{})", zone_label(comparison_.zones[row], 80), change, gain > 0 ? "+" : "",
                                 short_time(gain),
                                 comparison_.is_by_frame && grew.size() + shrank.size() == 0 ? " a frame" : ""));
    }
    std::vector<std::string> clauses;
    if (!grew.empty()) clauses.push_back("lost in " + listed(grew));
    if (!shrank.empty()) clauses.push_back("saved in " + listed(shrank));
    if (contrast_.outcome == Outcome::faster) std::ranges::reverse(clauses);
    if (!clauses.empty())
      return fmt::format("Time was {}{}.", join(clauses, ", and "), about_unsure_zone(all.front().gain));
    if (frames != nullptr && frames->is_real()) return "No zone accounts for that: it may be in code that has none.";
    return comparison_.real_changes(contrast_).empty() && all.empty() ? "No zone changed by more than its noise."
                                                                      : "No zone changed by enough to matter.";
  }

  const Comparison& comparison_;
  const Contrast& contrast_;
};

std::string describe_side(const Side& side) {
  double frames = 0;
  for (const Digest& run : side.runs) frames += run.frames / static_cast<double>(side.runs.size());
  return fmt::format("{} ({}{})", side.name, counted(side.runs.size(), "run"),
                     frames > 0 ? " of " + counted(static_cast<std::uint64_t>(std::llround(frames)), "frame") : "");
}

}  // namespace

std::string short_number(double value) {
  // What rounds up to a power of ten has that one's places.
  const double size = std::abs(value) * 1.00005;
  return group_digits(fmt::format("{:.{}f}", value,
                                  size >= 1000      ? 0
                                  : size >= 100     ? 1
                                  : size >= 10      ? 2
                                  : size >= 0.09995 ? 3
                                                    : 4));
}

std::string short_count(double value) {
  std::string text = fmt::format("{:.4f}", value);
  text.erase(text.find_last_not_of('0') + 1);
  return group_digits(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
}

std::string short_time(double nanoseconds) {
  for (const TimeUnit& unit : {in_seconds, in_milliseconds, in_microseconds}) {
    const double value = nanoseconds / static_cast<double>(unit.nanoseconds);
    if (std::abs(value) >= 1) return fmt::format("{} {}", short_number(value), unit.symbol);
  }
  return fmt::format("{:.{}f} ns", nanoseconds, std::abs(nanoseconds) < 10 ? 1 : 0);
}

std::string signed_percent(double percent) {
  if (percent >= 1e5) return ">+99,999%";
  if (std::abs(percent) < 0.05) return "0.0%";
  return percent >= 1000 ? "+" + short_number(percent) + "%" : fmt::format("{:+.1f}%", percent);
}

std::string zone_source(const ZoneDigest& zone) {
  return zone.line != 0 ? fmt::format("{}:{}", zone.file, zone.line) : zone.file;
}

std::string zone_label(const ZoneRow& row, std::size_t widest) {
  std::string label = row.zone->name;
  if (display_width(label) > widest) label = std::string(first_cells(label, widest - 1)) + "…";
  label += suffix_of(row.zone->kind);
  if (row.has_namesake) label += fmt::format(" ({})", zone_source(*row.zone));
  return label;
}

std::string function_label(const FunctionChange& function, std::size_t widest) {
  const std::string& place = function.location.empty() ? function.module : function.location;
  return shortened(function.name, widest) +
         (place.empty() || place == function.name ? "" : fmt::format(" ({})", place));
}

std::string conclusion_of(const Comparison& comparison, const Contrast& contrast) {
  return Conclusion(comparison, contrast).text();
}

std::string sentence_of(const Gate& gate) {
  constexpr const char* starts[] = {"The gate passed", "The gate is undecided", "The gate could not measure",
                                    "The gate failed"};
  return fmt::format("{}: {}.", starts[static_cast<std::size_t>(gate.answer)], gate.why);
}

std::string verdict_word(const Judgement& judgement, bool is_amount) {
  if (!is_amount || !judgement.is_real()) return std::string(name_of(judgement.outcome));
  return judgement.outcome == Outcome::slower ? "more" : "less";
}

std::string heading_of(const Comparison& comparison) {
  const std::vector<Side>& sides = comparison.sides;
  if (sides.size() == 1) return describe_side(sides.front());
  return fmt::format("{} against {}{}", describe_side(sides.back()), describe_side(sides.front()),
                     are_paired(sides.front(), sides.back())
                         ? (sides.back().runs.front().ran_in_slices() ? ", in slices" : ", in pairs")
                         : "");
}

std::vector<std::string> closing_words(const Comparison& comparison, const std::optional<Gate>& gate) {
  std::vector<std::string> paragraphs;
  if (!comparison.is_by_frame && !comparison.contrasts.empty() && !comparison.contrasts.front().zones.empty())
    paragraphs.push_back(fmt::format(
        "The number of frames is not known. By its zones' calls, the new run is taken to be {} as long as the "
        "reference; --frame-marker counts frames instead.",
        comparison.length_ratio == 1 ? "just" : fmt::format("{:.3g} times", comparison.length_ratio)));
  for (auto contrast = comparison.contrasts.rbegin(); contrast != comparison.contrasts.rend(); ++contrast)
    paragraphs.push_back(conclusion_of(comparison, *contrast));
  if (gate) paragraphs.push_back(sentence_of(*gate));
  return paragraphs;
}

}  // namespace frametap::inline compare
