#include "jobs/query.h"

#include <filesystem>
#include <iostream>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "jobs/fleet.h"
#include "jobs/sides.h"

namespace frametap::inline cli {
namespace {

constexpr char query_purpose[] = "Run SQL over captures, or over other tools' files";
constexpr char query_examples[] =
    R"(  frametap query report1.ftap 'select name, calls, total_ns from totals order by 3 desc limit 5'
  frametap query -f csv report1.ftap "select frame, count(*) from spans where name like 'glDraw%' group by 1"
  frametap query --param 60 runs/ 'select capture, median(duration_ns) from frames where frame > ? group by 1'
  frametap query report1.sqlite - < slow-frames.sql

Tables: spans, frames, slow_frames, gpu_work, totals, samples, counters, threads, summary, captures and more.
For the columns of one: frametap query report1.ftap 'pragma table_info(spans)')";

Cell parameter_in(const nlohmann::json& value) {
  if (value.is_structured()) fail("a parameter is a number, a text, true, false or null.");
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return std::int64_t{value.get<bool>() ? 1 : 0};
  if (value.is_null()) return {};
  return value.is_number_float() || value.get<double>() >= 0x1p63 ? Cell(value.get<double>())
                                                                  : Cell(value.get<std::int64_t>());
}

int query_main(const std::vector<std::string>& arguments) {
  QueryOptions options;
  std::optional<Format> format;
  Flags flags("query", "FILE... SQL", query_purpose, query_examples);
  flags.add("-f,--format", "FORMAT", "column, table, csv, tsv, json, markdown or html.",
            [&](const std::string& value) { format = parse_format(value); });
  flags.add("-o,--output", "OUT", "The file to write, as CSV by default.", output_handler(options.output));
  flags.add_switch("--force-overwrite", "Replace OUT if it exists.", options.output.overwrite);
  flags.add("--param", "VALUE", "The value of the statement's next ?: a number, or else text.",
            [&](const std::string& value) {
              // A version such as 1.10 must stay as it is written.
              const nlohmann::json number = nlohmann::json::parse(value, nullptr, false);
              options.parameters.in_turn.push_back(number.is_number() && number.dump() == value ? parameter_in(number)
                                                                                                : Cell(value));
            });
  flags.add("--params", "JSON", "Values in JSON: an array for each ?, or an object for each :NAME.",
            [&](const std::string& value) {
              const nlohmann::json all = nlohmann::json::parse(value, nullptr, false);
              if (!all.is_structured())
                fail(R"('{}' is no JSON array or object, such as [60] or {{"name": "glClear"}}.)", value);
              for (const auto& item : all.items())
                (all.is_array() ? options.parameters.in_turn.emplace_back() : options.parameters.by_name[item.key()]) =
                    parameter_in(item.value());
            });
  bool all_runs = false;
  add_all_runs_flag(flags, all_runs);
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
  if (operands->size() < 2)
    fail(
        "query needs a file, and then a statement in quotes, as in `frametap query report1.ftap 'select * from "
        "frames'`.");
  options.text = operands->back();
  if (std::error_code ignored;
      !std::filesystem::exists(operands->front(), ignored) && std::filesystem::exists(options.text, ignored))
    fail("the file comes first, and then the statement.");
  const std::vector<std::string> files(operands->begin(), operands->end() - 1);
  // A statement with no quotes is several words.
  if (files.size() > 1 && (options.text.find_first_of(" \n") == std::string::npos && options.text != "-"))
    fail(
        "query needs the files, and then a statement in quotes, as in `frametap query report1.ftap 'select * from "
        "frames'`.");
  all_runs || names_many(files) ? void(options.many = files) : void(options.input.path = file_named(files.front()));
  if (options.text == "-") options.text.assign(std::istreambuf_iterator<char>(std::cin), {});
  options.format = format.value_or(parse_format(options.output.path == "-" ? "column" : "csv"));
  return run_query(options);
}

}  // namespace

const Command query_command{"query", query_purpose, query_main, 2};

}  // namespace frametap::inline cli
