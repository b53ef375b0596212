#include "jobs/compare.h"

#include <algorithm>
#include <future>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "compare/comparison_data.h"
#include "compare/comparison_tables.h"
#include "compare/comparison_words.h"
#include "jobs/destination.h"
#include "output/writers.h"

namespace frametap::inline jobs {
namespace {

constexpr std::size_t default_top = 25;
constexpr std::size_t widest_prose = 110;
constexpr std::size_t widest_zone = 48;

void put_wrapped(const std::string& text, std::FILE* out) {
  std::size_t width = 0;
  for (const std::string& word : split(printable(text), ' ')) {
    if (width > 0 && width + display_width(word) > widest_prose) put("\n", out), width = 0;
    put(" " + word, out);
    width += 1 + display_width(word);
  }
  put("\n", out);
}

void print_for_people(const Comparison& comparison, const std::optional<Gate>& gate, const PrintingOptions& options,
                      std::FILE* out) {
  const bool is_markdown = options.format.kind->write == write_markdown;
  const auto put_heading = [&](const char* mark, const std::string& text) {
    put(is_markdown ? fmt::format("\n#{} {}\n", mark, markdown_escaped(printable(text)))
                    : fmt::format("\n ** {}\n", printable(text)),
        out);
  };
  put_heading("##", heading_of(comparison));
  // A comment is read from the top, and a terminal from the bottom.
  const std::vector<std::string> words = closing_words(comparison, gate);
  for (auto paragraph = words.rbegin(); is_markdown && paragraph != words.rend(); ++paragraph)
    print_paragraph(*paragraph, options.format, out);
  for (auto& [title, table] : tables_for_people(comparison, options.top.value_or(default_top),
                                                is_markdown || !options.format.limit_width ? SIZE_MAX : widest_zone)) {
    put_heading("###", title);
    put("\n", out);
    write_table(std::move(table), options.format, out);
  }
  // What is pasted elsewhere takes its warnings along.
  for (const std::string& warning : is_markdown ? comparison.warnings : std::vector<std::string>())
    put(fmt::format("\n> **Warning:** {}\n", markdown_escaped(printable(warning))), out);
  for (const std::string& paragraph : is_markdown ? std::vector<std::string>() : words)
    print_paragraph(paragraph, options.format, out);
}

/// Empty if there is something to compare.
std::string why_nothing_is_shared(const Comparison& comparison) {
  for (const Side& side : comparison.sides) {
    const auto is_empty = [](const Digest& run) { return run.metrics.empty() && run.zones.empty(); };
    if (std::ranges::all_of(side.runs, is_empty)) return fmt::format("{} has no frames and no zones", side.name);
  }
  const Contrast& contrast = comparison.contrasts.front();
  const bool has_metric =
      std::ranges::any_of(contrast.metrics, [](const auto& judgement) { return judgement.has_value(); });
  if (has_metric || !contrast.zones.empty() || !contrast.added.empty() || !contrast.removed.empty()) return "";
  const Side &ref = comparison.sides.front(), &now = comparison.sides.back();
  return fmt::format("{} (from {}) and {} (from {}) share no metric and no zone", ref.name, ref.runs.front().tool,
                     now.name, now.runs.front().tool);
}

}  // namespace

/// Two at a time, since reading is most of the work. Of two errors, the earlier input's is given.
std::vector<Side> read_sides(const CompareOptions& options) {
  const auto read = [&options](std::size_t input) { return read_side(options.inputs[input], options.reading); };
  std::vector<Side> sides;
  for (std::size_t input = 0; input < options.inputs.size(); input += 2) {
    std::future<Side> next;
    if (input + 1 < options.inputs.size()) next = std::async(read, input + 1);
    sides.push_back(read(input));
    if (next.valid()) sides.push_back(next.get());
  }
  return sides;
}

void require_something_shared(const Comparison& comparison) {
  if (const std::string why = why_nothing_is_shared(comparison); !why.empty())
    fail("{}, so there is nothing to compare.", why);
}

void print_paragraph(const std::string& text, const Format& format, std::FILE* out) {
  put("\n", out);
  format.kind->write == write_markdown ? put(markdown_escaped(printable(text)) + "\n", out) : put_wrapped(text, out);
}

void print_comparison(const Comparison& comparison, const std::optional<Gate>& gate, const PrintingOptions& options,
                      std::FILE* out) {
  for (const std::string& warning : comparison.warnings) warn(warning);
  const FormatKind& kind = *options.format.kind;
  if (kind.is_for_people) {
    print_for_people(comparison, gate, options, out);
  } else if (kind.write == write_json) {
    write_comparison_json(comparison, gate, options.top, out);
  } else {
    write_table(flat_table(comparison, options.top), options.format, out);
  }
  check_written(out, "the output");
  // So that a CI job's log says why, wherever the output went.
  if (gate && (!kind.is_for_people || kind.write == write_markdown)) say(sentence_of(*gate));
}

int run_compare(const CompareOptions& options) {
  const std::vector<Side> sides = read_sides(options);
  const Comparison comparison(sides, options.threshold);
  if (!options.gate) require_something_shared(comparison);
  const std::optional<Gate> gate = options.gate ? std::optional(ask_gate(comparison, options.gate_on)) : std::nullopt;
  print_comparison(comparison, gate, options.printing, stdout);
  return gate ? gate->exit_status() : 0;
}

}  // namespace frametap::inline jobs
