#include "jobs/bisect.h"

#include "base/error.h"
#include "cli/benchmarking.h"
#include "cli/command.h"

namespace frametap::inline cli {
namespace {

constexpr char bisect_purpose[] = "Find the commit that slowed a benchmark";
constexpr char bisect_examples[] = R"(  frametap bisect cube v1.2 main
  frametap bisect --gate-on draws cube HEAD~20 HEAD
  frametap bisect --build make v1.2 main -- ./game --level 3)";

int bisect_main(const std::vector<std::string>& arguments) {
  BenchOptions options;
  Flags flags("bisect", "NAME GOOD BAD [-- ARGS...], or [OPTIONS] GOOD BAD -- APP [ARGS...]", bisect_purpose,
              bisect_examples);
  BenchmarkFlags shared(flags, options);
  flags.offer("", shared.benchmarks());
  const std::optional<std::vector<std::string>> operands = shared.parse(arguments);
  if (!operands) return 0;
  if (operands->size() != 3 && (operands->size() != 2 || options.app_arguments.empty()))
    fail("bisect needs a benchmark, a fast commit and a later slow one, as in `frametap bisect cube v1.2 main`.");
  if (operands->size() == 3) options.name = operands->front();
  const Config config = shared.config();
  return run_bisect(config.find(options.name), options, operands->end()[-2], operands->back());
}

}  // namespace

const Command bisect_command{"bisect", bisect_purpose, bisect_main, 2};

}  // namespace frametap::inline cli
