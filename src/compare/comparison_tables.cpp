#include "compare/comparison_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "compare/comparison_words.h"

namespace frametap::inline compare {
namespace {

/// Its cells are text that is set as numbers are.
Column figure_column(const std::string& name) { return {printable(name), Quantity::count}; }

Cell percent_cell(std::optional<double> percent) { return percent ? Cell(signed_percent(*percent)) : Cell(); }
Cell calls_cell(double calls) {
  return calls < 10 && calls != std::round(calls) ? Decimal{calls, 1} : Decimal{calls, 0};
}

void add_judgement(const Judgement* judgement, bool is_amount, Row& row) {
  if (judgement == nullptr) return row.resize(row.size() + 3);
  const auto interval = judgement->interval();
  row.insert(row.end(),
             {percent_cell(judgement->percent()),
              interval ? Cell(signed_percent(interval->first) + " to " + signed_percent(interval->second)) : Cell(),
              verdict_word(*judgement, is_amount)});
}

std::vector<Column> change_columns(const char* first) {
  return {{first, Quantity::text},     figure_column("Before"), figure_column("After"),
          figure_column("Difference"), figure_column("Change"), figure_column("95% interval"),
          {"Verdict", Quantity::text}};
}

class PeoplesTables {
 public:
  PeoplesTables(const Comparison& comparison, std::size_t top, std::size_t widest)
      : comparison_(comparison), top_(top), widest_(widest) {
    for (const Contrast& contrast : comparison.contrasts) {
      std::vector<const Judgement*>& by_row = judgements_.emplace_back(comparison.zones.size());
      for (const Contrast::Zone& zone : contrast.zones) by_row[zone.row] = &zone.judgement;
    }
  }

  std::vector<TitledTable> make() && {
    add_metrics();
    add_top_zones();
    for (const Contrast& contrast : comparison_.contrasts) {
      const std::string since =
          comparison_.contrasts.size() > 1 ? " since " + comparison_.sides[contrast.side].name : "";
      add_real_changes(contrast, since);
      add_function_changes(contrast, since);
      add_lone_zones("New zones" + since, contrast.added, comparison_.last());
      add_lone_zones("Vanished zones" + since, contrast.removed, contrast.side);
    }
    return std::move(tables_);
  }

 private:
  void add(const std::string& title, std::vector<Column> columns, std::vector<Row> rows, std::size_t of_all = 0) {
    if (rows.empty()) return;
    const std::string part =
        of_all > rows.size() ? fmt::format(", {} of {}", rows.size(), group_digits(std::to_string(of_all))) : "";
    tables_.push_back({title + part, {std::move(columns), rows_from(std::move(rows))}});
  }

  [[nodiscard]] std::string side_heading(std::size_t side, const char* of_two) const {
    return comparison_.sides.size() == 2 ? (side == 0 ? "Ref" : "New") + std::string(of_two)
                                         : comparison_.sides[side].name;
  }

  void add_judgement_columns(const std::string& name, std::vector<Column>& columns) const {
    for (const Contrast& contrast : comparison_.contrasts) {
      const std::string heading = comparison_.contrasts.size() == 1 ? name
                                  : contrast.side == 0              ? "vs ref"
                                                                    : "vs previous";
      columns.insert(columns.end(),
                     {figure_column(heading), figure_column("95% interval"), {"Verdict", Quantity::text}});
    }
  }

  [[nodiscard]] const char* scale_name() const { return comparison_.is_by_frame ? "Time a frame" : "Total time"; }

  void add_metrics() {
    std::vector<Column> columns = {{"Metric", Quantity::text}};
    for (std::size_t side = 0; side < comparison_.sides.size(); ++side)
      columns.push_back(figure_column(side_heading(side, "")));
    add_judgement_columns("Change", columns);
    std::vector<Row> rows;
    std::size_t figures = 0;
    for (const MetricRow& metric : comparison_.metrics) {
      const Judgement* change = comparison_.contrasts.empty()
                                    ? nullptr
                                    : comparison_.judgement_of(metric.name, comparison_.contrasts.front());
      if (metric.id.kind == MetricId::Kind::figure && ++figures > top_ && (change == nullptr || !change->is_real()))
        continue;
      Row& row = rows.emplace_back(Row{
          metric.unit.empty() || metric.id.is_rate() ? metric.name : fmt::format("{} ({})", metric.name, metric.unit)});
      for (const std::optional<double>& value : metric.values)
        row.push_back(!value ? Cell()
                             : Cell(*value == std::round(*value) && metric.id.is_amount() ? short_count(*value)
                                                                                          : short_number(*value)));
      for (const Contrast& contrast : comparison_.contrasts)
        add_judgement(comparison_.judgement_of(metric.name, contrast), metric.id.is_amount(), row);
    }
    add("Frame summary", std::move(columns), std::move(rows), comparison_.metrics.size());
  }

  [[nodiscard]] std::vector<std::size_t> rows_of_reference() const {
    std::vector<std::size_t> rows;
    if (comparison_.contrasts.empty()) {
      for (std::size_t row = 0; row < comparison_.zones.size(); ++row) rows.push_back(row);
    } else {
      for (const Contrast::Zone& zone : comparison_.contrasts.front().zones) rows.push_back(zone.row);
      std::ranges::copy(comparison_.contrasts.front().removed, std::back_inserter(rows));
    }
    // Idle threads spend their whole lives in OS calls.
    std::ranges::stable_sort(rows, {}, [this](std::size_t row) {
      return std::pair(comparison_.zones[row].zone->kind == ZoneKind::osrt, -comparison_.level(row, 0).total);
    });
    return rows;
  }

  void add_top_zones() {
    const std::vector<std::size_t> all = rows_of_reference();
    if (comparison_.contrasts.empty()) return add_lone_zones("Top zones", all, 0);
    const bool has_two = comparison_.sides.size() == 2;
    std::vector<Column> columns = {{"Zone", Quantity::text}};
    for (std::size_t side = 0; side < comparison_.sides.size(); ++side)
      columns.push_back(figure_column(side_heading(side, " mean")));
    if (has_two)
      columns.insert(columns.end(), {figure_column("Change"), figure_column("Ref calls"), figure_column("New calls")});
    add_judgement_columns(scale_name(), columns);
    std::vector<Row> rows;
    for (const std::size_t zone : std::span(all).first(std::min(top_, all.size()))) {
      Row& row = rows.emplace_back(Row{zone_label(comparison_.zones[zone], widest_)});
      for (std::size_t side = 0; side < comparison_.sides.size(); ++side) {
        const ZoneLevel& level = comparison_.level(zone, side);
        row.push_back(level.calls > 0 ? Cell(short_time(level.mean())) : Cell());
      }
      const ZoneLevel &ref = comparison_.level(zone, 0), &now = comparison_.level(zone, comparison_.last());
      if (has_two)
        row.insert(row.end(), {percent_cell(change_of_mean(ref, now)), calls_cell(ref.calls), calls_cell(now.calls)});
      for (std::size_t i = 0; i < judgements_.size(); ++i) {
        add_judgement(judgements_[i][zone], false, row);
        const bool was_there = comparison_.level(zone, comparison_.contrasts[i].side).calls > 0;
        if (was_there != (now.calls > 0)) row.back() = was_there ? "gone" : "new";
      }
    }
    add(fmt::format("Top zones of the reference, with their mean {}time a call",
                    comparison_.sides.front().runs.front().has_self_times ? "self " : ""),
        std::move(columns), std::move(rows), all.size());
  }

  void add_real_changes(const Contrast& contrast, const std::string& since) {
    const std::vector<Contrast::Zone> all = comparison_.real_changes(contrast);
    std::vector<Row> rows;
    for (const auto& [zone, judgement] : std::span(all).first(std::min(top_, all.size()))) {
      const double gain = comparison_.gain(zone, contrast);
      add_judgement(&judgement, false,
                    rows.emplace_back(Row{zone_label(comparison_.zones[zone], widest_),
                                          short_time(comparison_.level(zone, contrast.side).scaled),
                                          short_time(comparison_.level(zone, comparison_.last()).scaled),
                                          (gain > 0 ? "+" : "") + short_time(gain)}));
    }
    add(fmt::format("Largest real changes{}, by {}", since, lower_case(scale_name())), change_columns("Zone"),
        std::move(rows), all.size());
  }

  void add_function_changes(const Contrast& contrast, const std::string& since) {
    std::vector<Row> rows;
    std::size_t count = 0;
    for (const FunctionChange& each : contrast.functions) {
      if (!each.judgement.is_real() || ++count > top_) continue;
      const double gain = each.after - each.before;
      add_judgement(&each.judgement, false,
                    rows.emplace_back(Row{function_label(each, widest_), short_time(each.before),
                                          short_time(each.after), (gain > 0 ? "+" : "") + short_time(gain)}));
    }
    add(fmt::format("Functions that changed{}, by CPU time{}", since, contrast.functions_by_frame ? " a frame" : ""),
        change_columns("Function"), std::move(rows), count);
  }

  void add_lone_zones(const std::string& title, const std::vector<std::size_t>& all, std::size_t side) {
    std::vector<Column> columns = {
        {"Zone", Quantity::text}, figure_column("Mean"), figure_column("Calls"), figure_column("Total")};
    if (comparison_.is_by_frame) columns.push_back(figure_column("A frame"));
    std::vector<Row> rows;
    for (const std::size_t zone : std::span(all).first(std::min(top_, all.size()))) {
      const ZoneLevel& level = comparison_.level(zone, side);
      rows.push_back({zone_label(comparison_.zones[zone], widest_), short_time(level.mean()), calls_cell(level.calls),
                      short_time(level.total), short_time(level.scaled)});
      rows.back().resize(columns.size());
    }
    add(title, std::move(columns), std::move(rows), all.size());
  }

  const Comparison& comparison_;
  std::size_t top_;
  std::size_t widest_;
  std::vector<std::vector<const Judgement*>> judgements_;  ///< By contrast, then by row.
  std::vector<TitledTable> tables_;
};

}  // namespace

std::vector<TitledTable> tables_for_people(const Comparison& comparison, std::size_t top, std::size_t widest_name) {
  return PeoplesTables(comparison, top, widest_name).make();
}

}  // namespace frametap::inline compare
