// Takes a text, and gives it to each reader of what people write or keep: frametap.toml, an iteration of a benchmark,
// the values of flags, and the first bytes of a program.
#include "base/error.h"
#include "base/text.h"
#include "bench/iteration.h"
#include "fuzzing.h"
#include "launch/child_args.h"
#include "output/format.h"
#include "system/program.h"

using namespace frametap;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string text(bytes, bytes + size);
  const MemoryFile file({bytes, size});
  const std::function<void()> readers[] = {
      [&] {
        for (const auto& [name, benchmark] : read_config(file.path(), {"gpu", "child-args", "vsync"}).benchmarks)
          make_plan(benchmark, {}, {"--num-frames", "200"});
      },
      [&] { to_json(parse_iteration(text, "input", IterationPart::whole)); },
      [&] { parse_iteration(text, "input", IterationPart::outline); },
      [&] { parse_time(text, in_seconds); },
      [&] { parse_threshold(text); },
      [&] { parse_format(text); },
      [&] { parse_arguments(text, takes::kernel_name); },
      [&] { parse_arguments(text, takes::rows); },
      [&] { separator_value(text); },
      [&] {
        std::vector<ChildRule> rules;
        add_child_rule(text, rules);
      },
      [&] { inspect_program(file.path()); },
      [&] { first_cells(printable(text), display_width(valid_utf8(text)) / 2); },
  };
  for (const auto& read : readers) {
    try {
      read();
    } catch (const Error&) {
      // A refusal.
    }
  }
  return 0;
}
