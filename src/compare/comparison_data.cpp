#include "compare/comparison_data.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "compare/comparison_words.h"

namespace frametap::inline compare {
namespace {

/// The top zones of the reference, and as many of the real changes wherever they ranked.
std::vector<Contrast::Zone> listed_zones(const Comparison& comparison, const Contrast& contrast,
                                         std::optional<std::size_t> top) {
  if (!top || *top >= contrast.zones.size()) return contrast.zones;
  std::vector<Contrast::Zone> listed(contrast.zones.begin(),
                                     contrast.zones.begin() + static_cast<std::ptrdiff_t>(*top));
  std::set<std::size_t> rows;
  for (const Contrast::Zone& zone : listed) rows.insert(zone.row);
  const std::vector<Contrast::Zone> real = comparison.real_changes(contrast);
  for (const Contrast::Zone& zone : std::span(real).first(std::min(*top, real.size()))) {
    if (!rows.contains(zone.row)) listed.push_back(zone);
  }
  return listed;
}

template <class T>
std::span<const T> first_of(const std::vector<T>& rows, std::optional<std::size_t> top) {
  return std::span(rows).first(std::min(top.value_or(SIZE_MAX), rows.size()));
}

std::optional<double> time_a_frame(const Comparison& comparison, const ZoneLevel& level) {
  return comparison.is_by_frame ? std::optional(level.scaled) : std::nullopt;
}

std::optional<double> mean_of(const ZoneLevel& level) {
  return level.calls > 0 ? std::optional(level.mean()) : std::nullopt;
}

class ComparisonJson {
 public:
  ComparisonJson(const Comparison& comparison, std::optional<std::size_t> top, std::FILE* out)
      : comparison_(comparison), top_(top), out_(out) {}

  void write(const std::optional<Gate>& gate) {
    text_ = "{\"format_version\": 1";
    list("inputs", comparison_.sides, [this](const Side& side) {
      double frames = 0;
      for (const Digest& run : side.runs) frames += run.frames / static_cast<double>(side.runs.size());
      field("name", side.name), field("runs", static_cast<double>(side.runs.size()));
      field("frames", frames > 0 ? std::optional(frames) : std::nullopt), field("tool", side.runs.front().tool);
    });
    field("threshold_pct", 100 * comparison_.threshold);
    write_contrast(comparison_.contrasts.empty() ? nullptr : &comparison_.contrasts.front());
    if (comparison_.contrasts.size() > 1) {
      key("previous") += '{';
      field("name", comparison_.sides[comparison_.contrasts.back().side].name);
      write_contrast(&comparison_.contrasts.back());
      text_ += '}';
    }
    if (gate) key("gate") += '{', field("result", name_of(gate->answer)), field("why", gate->why), text_ += '}';
    key("warnings") += '[';
    for (const std::string& warning : comparison_.warnings) separate() += json_quoted(warning);
    text_ += "]}\n";
    flush();
  }

 private:
  void flush() { std::fwrite(text_.data(), 1, text_.size(), out_), text_.clear(); }
  std::string& separate() { return text_ += text_.ends_with('{') || text_.ends_with('[') ? "" : ", "; }
  std::string& key(std::string_view name) { return separate().append("\"").append(name).append("\": "); }

  /// To six decimals, and with none where it is whole.
  void number(std::optional<double> value) {
    if (!value || !std::isfinite(*value)) return void(text_ += "null");
    if (std::abs(*value) >= 1e12) return void(text_ += fmt::format("{:.0f}", *value));
    const std::int64_t millionths = std::llround(std::abs(*value) * 1e6);
    text_.append(*value < 0 && millionths > 0 ? "-" : "").append(fmt::format_int(millionths / 1'000'000).c_str());
    if (millionths % 1'000'000 == 0) return;
    text_.append(".").append(fmt::format_int(1'000'000 + millionths % 1'000'000).c_str() + 1);
    text_.erase(text_.find_last_not_of('0') + 1);
  }
  void field(std::string_view name, std::string_view value) { key(name) += json_quoted(value); }
  void field(std::string_view name, std::optional<double> value) { key(name), number(value); }

  template <class Items, class Write>
  void list(std::string_view name, const Items& items, Write write_item) {
    key(name) += '[';
    for (const auto& item : items) {
      const bool is_first = text_.ends_with('[');
      if (text_.size() > 60'000) flush();
      text_ += is_first ? "\n  {" : ",\n  {";
      write_item(item);
      text_ += '}';
    }
    text_ += "]";
  }

  void write_judgement(std::string_view change_key, const Judgement* judgement) {
    field(change_key, judgement != nullptr ? judgement->percent() : std::nullopt);
    key("ci_pct");
    if (const auto interval = judgement != nullptr ? judgement->interval() : std::nullopt) {
      text_ += '[', number(interval->first), text_ += ", ", number(interval->second), text_ += ']';
    } else {
      text_ += "null";
    }
    key("verdict") += judgement != nullptr ? json_quoted(name_of(judgement->outcome)) : "null";
  }

  void write_identity(std::size_t row) {
    const ZoneDigest& zone = *comparison_.zones[row].zone;
    field("name", zone.name), field("source", zone_source(zone)), field("kind", name_of(zone.kind));
  }

  void write_zone(const Contrast::Zone& zone, const Contrast& contrast) {
    const ZoneLevel &ref = comparison_.level(zone.row, contrast.side),
                    &now = comparison_.level(zone.row, comparison_.last());
    write_identity(zone.row);
    field("ref_calls", ref.calls), field("new_calls", now.calls);
    field("ref_mean_ns", ref.mean()), field("new_mean_ns", now.mean()), field("change_pct", change_of_mean(ref, now));
    field("ref_ns_per_frame", time_a_frame(comparison_, ref)),
        field("new_ns_per_frame", time_a_frame(comparison_, now));
    write_judgement("per_frame_change_pct", &zone.judgement);
    if (comparison_.sides.size() == 2) return;
    key("means_ns") += '[';
    for (std::size_t side = 0; side < comparison_.sides.size(); ++side)
      separate(), number(mean_of(comparison_.level(zone.row, side)));
    text_ += ']';
  }

  void write_lone_zones(std::string_view name, const std::vector<std::size_t>& rows, std::size_t side) {
    list(name, first_of(rows, top_), [&](std::size_t row) {
      const ZoneLevel& level = comparison_.level(row, side);
      write_identity(row);
      field("calls", level.calls), field("mean_ns", level.mean()), field("total_ns", level.total);
      field("ns_per_frame", time_a_frame(comparison_, level));
    });
  }

  /// Null for a single side.
  void write_contrast(const Contrast* given) {
    const Contrast none;
    const Contrast& contrast = given != nullptr ? *given : none;
    key("verdict") += given != nullptr ? json_quoted(name_of(contrast.outcome)) : "null";
    key("indicative") += contrast.is_indicative ? "true" : "false";
    key("paired") += are_paired(comparison_.sides[contrast.side], comparison_.sides.back()) ? "true" : "false";
    key("method") += !are_paired(comparison_.sides[contrast.side], comparison_.sides.back()) ? "null"
                     : comparison_.sides.back().runs.front().ran_in_slices()                 ? R"("slices")"
                                                                                             : R"("pairs")";
    key("conclusion") += given != nullptr ? json_quoted(conclusion_of(comparison_, contrast)) : "null";
    std::vector<MetricRow> shared = comparison_.metrics;
    std::erase_if(shared, [&](const MetricRow& row) { return !row.values.back() || !row.values[contrast.side]; });
    list("metrics", shared, [&](const MetricRow& row) {
      field("name", row.name), field("unit", row.unit);
      field("ref", given != nullptr ? row.values[contrast.side] : std::nullopt), field("new", row.values.back());
      write_judgement("change_pct", given != nullptr ? comparison_.judgement_of(row.name, contrast) : nullptr);
      key("values") += '[';
      for (const std::optional<double>& value : row.values) separate(), number(value);
      text_ += ']';
      key("runs") += '[';
      for (const Side& side : comparison_.sides) {
        separate() += '[';
        for (const Digest& run : side.runs) {
          const Metric* metric = run.find(row.name);
          separate(), number(metric != nullptr ? std::optional(metric->sample.value) : std::nullopt);
        }
        text_ += ']';
      }
      text_ += ']';
    });
    list("zones", listed_zones(comparison_, contrast, top_),
         [&](const Contrast::Zone& zone) { write_zone(zone, contrast); });
    write_lone_zones("added", contrast.added, comparison_.last());
    write_lone_zones("removed", contrast.removed, contrast.side);
    list("functions", first_of(contrast.functions, top_), [&](const FunctionChange& each) {
      field("name", each.name), field("module", each.module), field("location", each.location);
      field("unit", contrast.functions_by_frame ? "ns/frame" : "ns"), field("ref", each.before),
          field("new", each.after);
      write_judgement("change_pct", &each.judgement);
    });
  }

  const Comparison& comparison_;
  std::optional<std::size_t> top_;
  std::FILE* out_;
  std::string text_;
};

Cell rounded_cell(std::optional<double> value, int indices) { return value ? Cell(Decimal{*value, indices}) : Cell(); }

/// A mean over the runs.
Cell calls_of(const ZoneLevel& level) {
  return Decimal{level.calls, std::abs(level.calls - std::round(level.calls)) < 0.05 ? 0 : 1};
}

Row flat_row(const char* type, Row identity, std::optional<double> ref, std::optional<double> now, int indices,
             const Judgement* judgement) {
  const auto interval = judgement != nullptr ? judgement->interval() : std::nullopt;
  Row row = {type};
  row.reserve(16);
  std::ranges::move(identity, std::back_inserter(row));
  row.insert(row.end(), {rounded_cell(ref, indices), rounded_cell(now, indices),
                         rounded_cell(judgement != nullptr ? judgement->percent() : std::nullopt, 2),
                         interval ? Cell(Decimal{interval->first, 2}) : Cell(),
                         interval ? Cell(Decimal{interval->second, 2}) : Cell(),
                         judgement != nullptr ? Cell(std::string(name_of(judgement->outcome))) : Cell()});
  return row;
}

void add_flat_rows(const Comparison& comparison, const Contrast& contrast, std::optional<std::size_t> top,
                   std::vector<Row>& rows) {
  const std::string& against = comparison.sides[contrast.side].name;
  for (const MetricRow& metric : comparison.metrics) {
    rows.push_back(flat_row("metric", {metric.name, "", metric.unit}, metric.values[contrast.side],
                            metric.values.back(), 6, comparison.judgement_of(metric.name, contrast)));
    rows.back().insert(rows.back().end(), {{}, {}, {}, {}, against});
  }
  const auto add_zone = [&](const char* type, std::size_t row, const Judgement* judgement) {
    const ZoneDigest& zone = *comparison.zones[row].zone;
    const ZoneLevel &ref = comparison.level(row, contrast.side), &now = comparison.level(row, comparison.last());
    const auto scaled = [](const ZoneLevel& level) {
      return level.calls > 0 ? std::optional(level.scaled) : std::nullopt;
    };
    rows.push_back(flat_row(
        type,
        {zone.name + std::string(suffix_of(zone.kind)), zone_source(zone), comparison.is_by_frame ? "ns/frame" : "ns"},
        scaled(ref), scaled(now), 1, judgement));
    rows.back().insert(rows.back().end(), {calls_of(ref), calls_of(now), rounded_cell(mean_of(ref), 1),
                                           rounded_cell(mean_of(now), 1), against});
  };
  for (const Contrast::Zone& zone : listed_zones(comparison, contrast, top))
    add_zone("zone", zone.row, &zone.judgement);
  for (const std::size_t row : first_of(contrast.added, top)) add_zone("added", row, nullptr);
  for (const std::size_t row : first_of(contrast.removed, top)) add_zone("removed", row, nullptr);
  for (const FunctionChange& each : first_of(contrast.functions, top)) {
    rows.push_back(flat_row("function",
                            {each.name, each.location.empty() ? each.module : each.location,
                             contrast.functions_by_frame ? "ns/frame" : "ns"},
                            each.before, each.after, 1, &each.judgement));
    rows.back().insert(rows.back().end(), {{}, {}, {}, {}, against});
  }
}

}  // namespace

void write_comparison_json(const Comparison& comparison, const std::optional<Gate>& gate,
                           std::optional<std::size_t> top, std::FILE* out) {
  ComparisonJson(comparison, top, out).write(gate);
}

Table flat_table(const Comparison& comparison, std::optional<std::size_t> top) {
  std::vector<Row> rows;
  for (const Contrast& contrast : comparison.contrasts) add_flat_rows(comparison, contrast, top, rows);
  for (const MetricRow& metric : comparison.contrasts.empty() ? comparison.metrics : std::vector<MetricRow>()) {
    rows.push_back(flat_row("metric", {metric.name, "", metric.unit}, {}, metric.values.back(), 6, nullptr));
    rows.back().resize(rows.back().size() + 5);
  }
  Table table{.next_row = rows_from(std::move(rows))};
  for (const char* name : {"Type", "Name", "Source", "Unit", "Ref", "New", "Change (%)", "Low (%)", "High (%)",
                           "Verdict", "Ref Calls", "New Calls", "Ref Mean (ns)", "New Mean (ns)", "Against"})
    table.columns.push_back({name, Quantity::value});
  return table;
}

}  // namespace frametap::inline compare
