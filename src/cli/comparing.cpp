#include "cli/comparing.h"

#include "base/error.h"
#include "base/text.h"
#include "bench/results.h"

namespace frametap::inline cli {

void add_format_flag(Flags& flags, Format& format) {
  flags.add("-f,--format", "FORMAT", "column, markdown, csv, tsv or json.",
            [&](const std::string& value) { format = parse_format(value); });
  flags.offer("--format", one_of({"column", "markdown", "csv", "tsv", "json"}));
}

void add_printing_flags(Flags& flags, PrintingOptions& printing) {
  add_format_flag(flags, printing.format);
  flags.add("--top", "N", "So many zones in each table (25; all in CSV and JSON).",
            [&](const std::string& value) { printing.top = integer_value(value, 1); });
}

void add_output_dir_flag(Flags& flags, std::string& folder) {
  flags.add("--output-dir", "FOLDER", "Where benchmarks keep their results (frametap-results).",
            [&](const std::string& value) {
              if (value.empty()) fail("the folder's name is empty.");
              folder = value;
            });
  flags.offer("--output-dir", any_folder());
}

Choices files_or_iterations(const std::string& output_dir) {
  const auto iterations = [&output_dir] {
    const Results results(output_dir);
    std::vector<std::string> names;
    for (const std::string& benchmark : results.benchmarks()) {
      names.insert(names.end(), {benchmark + "@ref", benchmark + "@last"});
      for (const Iteration& each : results.history(benchmark, IterationPart::outline).iterations)
        names.push_back(each.name());
    }
    return names;
  };
  return {iterations, Choices::Also::files};
}

Choices files_or_iterations() {
  static const std::string none;
  return files_or_iterations(none);
}

void accept_config_flag(Flags& flags) {
  flags.add("--config", "FILE", "", [](const std::string&) {});
}

void add_gate_flags(Flags& flags, bool& gate, Settings& settings) {
  flags.add("--threshold", "PCT", "The slowdown that matters (5).", [&](const std::string& value) {
    parse_threshold(value);
    settings.own["threshold"] = {value};
  });
  flags.add_switch("--gate", "Exit with 1 for such a slowdown, and with 3 if that cannot be decided.", gate);
  flags.add("--gate-on", "LIST", "Gate on these metrics or zones (the frame, CPU and GPU time of the whole app).",
            [&](const std::string& value) {
              if (trim(value).empty()) fail("the list is empty.");
              settings.own["gate_on"].push_back(value);
              gate = true;
            });
}

}  // namespace frametap::inline cli
