#include "jobs/bench_printing.h"

#include <fmt/format.h>
#include "base/message.h"
#include "base/text.h"
#include "compare/comparison_data.h"
#include "compare/comparison_words.h"
#include "jobs/destination.h"
#include "output/writers.h"

namespace frametap::inline jobs {
namespace {

void print_phases_as_json(const std::vector<PhaseResult>& results, double threshold, const PrintingOptions& options) {
  put(R"({"format_version": 1, "phases": {)", stdout);
  for (const PhaseResult& result : results) {
    const Comparison comparison(result.sides, threshold);
    for (const std::string& warning : comparison.warnings) warn(warning);
    put(fmt::format("{}\n{}: ", &result == &results.front() ? "" : ",", json_quoted(result.phase)), stdout);
    write_comparison_json(comparison, result.gate, options.top, stdout);
  }
  put("}", stdout);
  if (const std::optional<Gate> gate = combined_gate(results))
    put(fmt::format(R"(, "gate": {{"result": {}, "why": {}}})", json_quoted(name_of(gate->answer)),
                    json_quoted(gate->why)),
        stdout);
  put("}\n", stdout);
}

void print_phases_as_table(const std::vector<PhaseResult>& results, double threshold, const PrintingOptions& options) {
  Table all;
  std::vector<Row> rows;
  for (const PhaseResult& result : results) {
    const Comparison comparison(result.sides, threshold);
    for (const std::string& warning : comparison.warnings) warn(warning);
    const Table table = flat_table(comparison, options.top);
    all.columns = table.columns;
    for (Row row; table.next_row(row);) rows.emplace_back(row).emplace_back(result.phase);
  }
  all.columns.push_back({"Phase", Quantity::text});
  all.next_row = rows_from(std::move(rows));
  write_table(std::move(all), options.format, stdout);
}

}  // namespace

std::optional<Gate> combined_gate(const std::vector<PhaseResult>& results) {
  if (results.size() == 1) return results.front().gate;
  std::optional<Gate> all;
  for (const PhaseResult& result : results) {
    if (!result.gate || (all && result.gate->answer < all->answer)) continue;
    const std::string before = all && all->answer == result.gate->answer ? all->why + "; " : "";
    all = Gate{result.gate->answer, fmt::format("{}in {}, {}", before, result.phase, result.gate->why),
               result.gate->worst};
  }
  return all;
}

void print_phases(const std::vector<PhaseResult>& results, double threshold, const PrintingOptions& options) {
  const std::optional<Gate> gate = combined_gate(results);
  if (results.size() == 1) return print_comparison(Comparison(results.front().sides, threshold), gate, options, stdout);
  const FormatKind& kind = *options.format.kind;
  if (kind.is_for_people) {
    for (const PhaseResult& result : results)
      print_comparison(Comparison(result.sides, threshold), std::nullopt, options, stdout);
    if (gate) print_paragraph(sentence_of(*gate), options.format, stdout);
  } else if (kind.write == write_json) {
    print_phases_as_json(results, threshold, options);
  } else {
    print_phases_as_table(results, threshold, options);
  }
  check_written(stdout, "the output");
  if (gate && (!kind.is_for_people || kind.write == write_markdown)) say(sentence_of(*gate));
}

}  // namespace frametap::inline jobs
