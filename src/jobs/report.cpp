#include "jobs/report.h"

#include <filesystem>

#include "base/message.h"
#include "page/pages.h"

namespace frametap::inline jobs {

void run_report(const ReportOptions& options) {
  const CompareOptions& comparing = options.comparing;
  const ReadingOptions& reading = comparing.reading;
  check_output(options.output, comparing.inputs, true);
  if (comparing.inputs.size() == 1) {
    const std::string& name = comparing.inputs.front();
    std::error_code ignored;
    const bool has_runs = names_iteration(name) || std::filesystem::is_directory(name, ignored);
    const std::unique_ptr<CaptureReader> reader = open_chosen({has_runs ? typical_run(name, reading) : name,
                                                               reading.separator,
                                                               reading.digest.frame_marker,
                                                               {},
                                                               reading.symbol_folders});
    return write_output(options.output, [&](std::FILE* out) { write_run_page(*reader, reading.digest.filter, out); });
  }
  CompareOptions with_stacks = comparing;
  with_stacks.reading.digest.keeps_stacks = true;
  const std::vector<Side> sides = read_sides(with_stacks);
  const Comparison comparison(sides, comparing.threshold);
  require_something_shared(comparison);
  for (const std::string& warning : comparison.warnings) warn(warning);
  write_output(options.output, [&](std::FILE* out) { write_comparison_page(comparison, out); });
}

}  // namespace frametap::inline jobs
