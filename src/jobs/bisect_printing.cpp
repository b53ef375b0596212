#include "jobs/bisect_printing.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/message.h"
#include "base/text.h"
#include "compare/comparison_data.h"
#include "compare/comparison_words.h"
#include "jobs/destination.h"
#include "output/writers.h"
#include "system/git.h"

namespace frametap::inline jobs {
namespace {

void print_bisection_as_json(const Bisection& bisection, const std::optional<Comparison>& comparison,
                             const PrintingOptions& options) {
  using Object = nlohmann::ordered_json;
  constexpr const char* results[] = {"found", "range", "unconfirmed", "no regression", "not measured"};
  Object commits = Object::array(), steps = Object::array();
  for (const auto& [id, subject] : bisection.suspects) commits.push_back({{"commit", id}, {"subject", subject}});
  for (const auto& [commit, verdict, percent, why] : bisection.steps)
    steps.push_back({{"commit", commit.id},
                     {"subject", commit.subject},
                     {"verdict", verdict},
                     {"change_pct", percent ? Object(*percent) : Object()},
                     {"why", why}});
  const Object all = {{"format_version", 1},
                      {"result", results[static_cast<std::size_t>(bisection.result)]},
                      {"metric", bisection.metric.empty() ? Object() : Object(bisection.metric)},
                      {"commits", commits},
                      {"conclusion", bisection.conclusion},
                      {"steps", steps}};
  std::string text = all.dump(-1, ' ', false, Object::error_handler_t::replace);
  text.back() = ',';
  put(text + "\n\"comparison\": ", stdout);
  comparison ? write_comparison_json(*comparison, std::nullopt, options.top, stdout) : put("null", stdout);
  put("}\n", stdout);
}

Table table_of_steps(const Bisection& bisection, bool is_for_people) {
  std::vector<Row> rows;
  for (const auto& [commit, verdict, percent, why] : bisection.steps)
    rows.push_back({is_for_people ? short_commit(commit.id) : commit.id, verdict,
                    percent ? Cell(Decimal{*percent, 1}) : Cell(), commit.subject});
  return {{{"Commit", Quantity::text},
           {"Verdict", Quantity::text},
           {"Change (%)", Quantity::value},
           {"Subject", Quantity::text}},
          rows_from(std::move(rows))};
}

}  // namespace

std::string Bisection::Commit::label() const {
  return fmt::format("{} (\"{}\")", short_commit(id), shortened(subject, 72));
}

void print_bisection(const Bisection& bisection, const PrintingOptions& options) {
  std::optional<Comparison> comparison;
  if (!bisection.sides.empty()) comparison.emplace(bisection.sides, bisection.threshold);
  const FormatKind& kind = *options.format.kind;
  const bool is_markdown = kind.write == write_markdown;
  if (kind.write == write_json) {
    print_bisection_as_json(bisection, comparison, options);
  } else {
    if (is_markdown) print_paragraph(bisection.conclusion, options.format, stdout);
    if (comparison && kind.is_for_people) print_comparison(*comparison, std::nullopt, options, stdout);
    if (kind.is_for_people) put("\n", stdout);
    if (!bisection.steps.empty() || !kind.is_for_people)
      write_table(table_of_steps(bisection, kind.is_for_people), options.format, stdout);
    if (kind.is_for_people && !is_markdown) print_paragraph(bisection.conclusion, options.format, stdout);
  }
  check_written(stdout, "the output");
  if (!kind.is_for_people || is_markdown) say(bisection.conclusion);
}

}  // namespace frametap::inline jobs
