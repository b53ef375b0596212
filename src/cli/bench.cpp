#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/benchmarking.h"
#include "cli/command.h"
#include "cli/comparing.h"

namespace frametap::inline cli {
namespace {

constexpr char bench_purpose[] = "Run a benchmark, keep the result and compare it";
constexpr char bench_examples[] = R"(  frametap bench --runs 5 -- vkcube
  frametap bench --list
  frametap bench cube --runs 5 --note "before the new culling"
  frametap bench camera --csv -- --num-cameras 4
  frametap bench cube-new --against cube-old --gate
  frametap bench --against git:main --build make --gate --max-time 60 -- ./game)";

int bench_main(const std::vector<std::string>& arguments) {
  BenchOptions options;
  std::vector<std::string> names;
  bool list = false;

  Flags flags("bench", "NAME [-- ARGS...], or [OPTIONS] -- APP [ARGS...]", bench_purpose, bench_examples);
  flags.add("--benchmark", "NAME", "Another way to give NAME.",
            [&](const std::string& value) { names.push_back(value); });
  flags.add_switch("--list-benchmarks,--list", "List the benchmarks.", list);
  flags.add("--note", "TEXT", "Say in the history what was changed.",
            [&](const std::string& value) { options.note = value; });
  flags.add_switch("--baseline", "Make this iteration the reference.", options.baseline);
  flags.add("--against", "OTHER", "Take another benchmark or git:REV as the reference, and run it too.",
            text_into(options.against));
  flags.add("--reference", "PATH", "Take stored runs as the reference.", text_into(options.reference));
  BenchmarkFlags shared(flags, options);
  for (const char* place : {"", "--benchmark", "--against"}) flags.offer(place, shared.benchmarks());
  flags.offer("--reference", files_or_iterations(options.output_dir));

  const std::optional<std::vector<std::string>> operands = shared.parse(arguments);
  if (!operands) return 0;
  names.insert(names.end(), operands->begin(), operands->end());
  if (names.size() > 1)
    fail("bench runs one benchmark, and was given {}. A command, or arguments for the app, go after --.",
         shell_line(names));
  if (!options.against.empty() && !options.reference.empty())
    fail("--against and --reference both name the reference. Choose one.");
  const auto& given = options.settings.own;
  if (given.contains("method") && options.against.empty())
    fail("--method says how two sides share the machine, so it needs --against.");
  if (given.contains("build") && !options.against.starts_with(git_prefix))
    fail("--build builds a work tree, so it needs --against git:REV.");
  if (given.contains("max_time") && !options.gate) fail("--max-time is the gate's time, so it needs --gate.");

  if (!names.empty()) options.name = names.front();
  const Config config = shared.config();
  if (list) return list_benchmarks(config, options.printing.format), 0;
  if (options.name.empty())
    fail("bench needs the name of a benchmark, or a command after --. `frametap bench --list` lists the names.");
  return run_bench(config, options);
}

}  // namespace

const Command bench_command{"bench", bench_purpose, bench_main, 2};

}  // namespace frametap::inline cli
