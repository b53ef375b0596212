#include "jobs/query.h"

#include <filesystem>
#include <iostream>
#include <iterator>

#include "base/error.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "jobs/sides.h"

namespace frametap::inline cli {
namespace {

constexpr char query_purpose[] = "Run SQL over a capture, or over another tool's file";
constexpr char query_examples[] =
    R"(  frametap query report1.ftap 'select name, calls, total_ns from totals order by 3 desc limit 5'
  frametap query -f csv report1.ftap "select frame, count(*) from spans where name like 'glDraw%' group by 1"
  frametap query report1.sqlite - < slow-frames.sql

Tables: spans, gpu_work, frames, totals, thread_states, counters, messages, threads and summary.
For the columns of one: frametap query report1.ftap 'pragma table_info(spans)')";

int query_main(const std::vector<std::string>& arguments) {
  QueryOptions options;
  std::optional<Format> format;
  Flags flags("query", "FILE SQL", query_purpose, query_examples);
  flags.add("-f,--format", "FORMAT", "column, table, csv, tsv, json, markdown or html.",
            [&](const std::string& value) { format = parse_format(value); });
  flags.add("-o,--output", "OUT", "The file to write, as CSV by default.", output_handler(options.output));
  flags.add_switch("--force-overwrite", "Replace OUT if it exists.", options.output.overwrite);
  add_filter_flags(flags, options.input.filter);
  add_symbols_flag(flags, options.input.symbol_folders);
  add_reading_flags(flags, options.input.frame_marker, options.input.separator);
  flags.offer("--format", one_of(format_names()));
  flags.offer("--output", any_file());
  flags.offer("", files_or_iterations());

  // A query may begin with a comment, which looks like a flag.
  std::vector<std::string> words = arguments;
  for (std::string& word : words) {
    if (word.starts_with("--") && word.find('\n') < word.find('=')) word.insert(0, " ");
  }
  const std::optional<std::vector<std::string>> operands = flags.parse(words, Flags::Operands::anywhere);
  if (!operands) return 0;
  if (operands->size() != 2)
    fail(
        "query needs a file, and then a statement in quotes, as in `frametap query report1.ftap 'select * from "
        "frames'`.");
  options.text = operands->back();
  if (std::error_code ignored;
      !std::filesystem::exists(operands->front(), ignored) && std::filesystem::exists(options.text, ignored))
    fail("the file comes first, and then the statement.");
  options.input.path = file_named(operands->front());
  if (options.text == "-") options.text.assign(std::istreambuf_iterator<char>(std::cin), {});
  options.format = format.value_or(parse_format(options.output.path == "-" ? "column" : "csv"));
  run_query(options);
  return 0;
}

}  // namespace

const Command query_command{"query", query_purpose, query_main, 2};

}  // namespace frametap::inline cli
