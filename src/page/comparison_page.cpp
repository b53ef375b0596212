// The page for a comparison.
#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "compare/comparison_tables.h"
#include "compare/comparison_words.h"
#include "page/flames.h"
#include "page/page.h"
#include "page/pages.h"

namespace frametap::inline page {
namespace {

using nlohmann::json;

constexpr std::size_t charted_zones = 12;
constexpr std::size_t most_trends = 6;
constexpr std::size_t tabled_zones = 1000;
/// The others are in the table.
constexpr std::string_view charted_metrics[] = {
    metric::frame_time.name,       metric::cpu_time.name,   metric::process_cpu_time.name,
    metric::gpu_time.name,         isaac_gpu_time,          metric::p99_frame_time.name,
    metric::real_time_factor.name, metric::gpu_memory.name, metric::resident_memory.name};

std::string with_unit(double value, const std::string& unit) {
  return std::string(trim(short_number(value) + " " + unit));
}

json change_row(const std::string& name, const std::string& ref, const std::string& now, const Judgement& judgement,
                bool is_amount) {
  json row = {{"name", name},
              {"ref", ref},
              {"new", now},
              {"tone", name_of(judgement.outcome)},
              {"verdict", verdict_word(judgement, is_amount)}};
  if (const std::optional<double> percent = judgement.percent()) row["change"] = *percent;
  if (const auto interval = judgement.interval()) row["interval"] = *interval;
  return row;
}

std::vector<const MetricRow*> chosen_metrics(const Comparison& comparison) {
  std::vector<const MetricRow*> chosen;
  for (const std::string_view name : charted_metrics) {
    const auto row = std::ranges::find(comparison.metrics, name, &MetricRow::name);
    if (row != comparison.metrics.end()) chosen.push_back(&*row);
  }
  return chosen;
}

/// Real changes come first, with the zones that are new or gone. Each kind goes by the time that it gained or lost.
std::vector<Contrast::Zone> chosen_zones(const Comparison& comparison) {
  const Contrast& contrast = comparison.contrasts.front();
  std::vector<Contrast::Zone> zones = contrast.zones;
  for (const std::size_t row : contrast.added) zones.push_back({row, {.outcome = Outcome::slower}});
  for (const std::size_t row : contrast.removed) zones.push_back({row, {.outcome = Outcome::faster}});
  std::ranges::stable_sort(zones, std::greater(), [&](const Contrast::Zone& zone) {
    return std::pair(zone.judgement.is_real(), std::abs(comparison.gain(zone.row, contrast)));
  });
  zones.resize(std::min(zones.size(), charted_zones));
  return zones;
}

json changes_of(const Comparison& comparison) {
  json metrics = json::array(), zones = json::array();
  for (const MetricRow* row : chosen_metrics(comparison)) {
    if (const Judgement* judgement = comparison.judgement_of(row->name, comparison.contrasts.front()))
      metrics.push_back(change_row(row->name, with_unit(row->values.front().value_or(0), row->unit),
                                   with_unit(row->values.back().value_or(0), row->unit), *judgement,
                                   row->id.is_amount()));
  }
  for (const auto& [row, judgement] : chosen_zones(comparison)) {
    const ZoneLevel &ref = comparison.level(row, 0), &now = comparison.level(row, comparison.last());
    const auto time_of = [](const ZoneLevel& level) { return level.calls > 0 ? short_time(level.scaled) : "none"; };
    json& its = zones.emplace_back(
        change_row(zone_label(comparison.zones[row], 60), time_of(ref), time_of(now), judgement, false));
    if (ref.calls == 0 || now.calls == 0) its["verdict"] = ref.calls == 0 ? "new" : "gone";
  }
  json functions = json::array();
  for (const FunctionChange& each : comparison.contrasts.front().functions) {
    if (functions.size() < charted_zones / 2)
      functions.push_back(
          change_row(function_label(each, 60), short_time(each.before), short_time(each.after), each.judgement, false));
  }
  return {{"metrics", metrics},
          {"zones", zones},
          {"functions", functions},
          {"zoneScale", comparison.is_by_frame ? "time a frame" : "total time"}};
}

json trends_of(const Comparison& comparison) {
  json trends = json::array();
  for (const MetricRow* row : chosen_metrics(comparison)) {
    json typical, runs;
    for (std::size_t side = 0; side < comparison.sides.size(); ++side) {
      const std::optional<double> value = row->values[side];
      typical.push_back(value ? json(*value) : json());
      json& its = runs.emplace_back(json::array());
      for (const Digest& run : comparison.sides[side].runs) {
        if (const Metric* found = run.find(row->name)) its.push_back(found->sample.value);
      }
    }
    trends.push_back({{"name", row->name}, {"unit", row->unit}, {"typical", typical}, {"runs", runs}});
  }
  for (const Contrast::Zone& zone : chosen_zones(comparison)) {
    if (trends.size() >= most_trends) break;
    json typical;
    for (std::size_t side = 0; side < comparison.sides.size(); ++side) {
      const ZoneLevel& level = comparison.level(zone.row, side);
      typical.push_back(level.calls > 0 ? json(level.scaled / 1e6) : json());
    }
    trends.push_back({{"name", zone_label(comparison.zones[zone.row], 36)},
                      {"unit", "ms"},
                      {"typical", typical},
                      {"runs", json::array()}});
  }
  return trends;
}

std::string verdict_of(const Comparison& comparison) {
  const Contrast& contrast = comparison.contrasts.front();
  if (contrast.outcome == Outcome::inconclusive) return "Inconclusive";
  std::string verdict = contrast.outcome == Outcome::same     ? "No real change"
                        : contrast.outcome == Outcome::slower ? "Slower"
                                                              : "Faster";
  const Judgement* frames = comparison.judgement_of(metric::frame_time.name, contrast);
  if (frames != nullptr && frames->is_real())
    verdict += fmt::format(": frame time {}", signed_percent(frames->percent().value_or(0)));
  return contrast.is_indicative ? verdict + " (indicative)" : verdict;
}

}  // namespace

void write_comparison_page(const Comparison& comparison, std::FILE* out) {
  Page page(out, Page::Kind::comparison, heading_of(comparison), verdict_of(comparison),
            name_of(comparison.contrasts.front().outcome));
  const std::vector<std::string> words = closing_words(comparison, std::nullopt);
  // The last is the conclusion against the reference.
  page.add_lead(words.back());
  for (std::size_t at = 0; at + 1 < words.size(); ++at) page.add_note(words[at]);
  for (const std::string& warning : comparison.warnings) page.add_warning(warning);
  for (const char* chart : {"changes", "flames", "trend"}) page.add_chart(chart);

  json sides;
  std::vector<std::string> command = {"frametap", "compare", "--format", "csv"};
  for (const Side& side : comparison.sides) sides.push_back(shortened(side.name, 200)), command.push_back(side.name);
  page.begin_tables();
  int number = 0;
  for (auto& [title, table] : tables_for_people(comparison, tabled_zones, 200))
    page.add_table(fmt::format("table-{}", ++number), title, std::move(table), shell_line(command));
  page.finish({{"sides", sides},
               {"threshold", 100 * comparison.threshold},
               {"changes", changes_of(comparison)},
               {"flames", comparison_flame(comparison)},
               {"trends", trends_of(comparison)}});
}

}  // namespace frametap::inline page
