#include "bench/printed.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "compare/whole_app.h"
#include "import/text/lines.h"
#include "import/text/numbers.h"

namespace frametap::inline bench {

void add_printed_figures(const Plan& plan, const std::string& log, std::string_view end_mark, std::size_t phase,
                         std::size_t phases, Digest& digest) {
  const Descriptor file = open_regular_file(log);
  for (const auto& [name, text] : plan.settings.metrics) {
    const RE2 pattern(text);
    std::vector<std::string> matches;
    text::Lines lines(file, log, 4096);
    for (std::string_view line; lines.next(line) && !line.starts_with(end_mark);) {
      if (std::string match; RE2::PartialMatch(without_escapes(line), pattern, &match)) matches.push_back(match);
    }
    if (matches.empty()) {
      digest.warnings.push_back(
          fmt::format("the app printed no line that matches '{}', for {}.{}", text, name,
                      digest.was_stopped ? " frametap ended it first, and --num-frames 0 lets it end by itself." : ""));
    } else if (phases > 1 && matches.size() != phases) {
      digest.warnings.push_back(
          fmt::format("{} is left out, since the app printed it {} times in {} phases.", name, matches.size(), phases));
    } else if (const auto value = text::parse_number(phases > 1 ? matches[phase] : matches.back(), '.');
               value && std::abs(*value) <= largest_figure) {
      add_figure(metric::printed, name, {*value}, digest);
    } else {
      digest.warnings.push_back(fmt::format("{} is left out, since its pattern takes '{}', which is not a number.",
                                            name, phases > 1 ? matches[phase] : matches.back()));
    }
  }
}

}  // namespace frametap::inline bench
