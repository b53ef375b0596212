// Takes a table, a log or a JSON file of another tool's. Whatever opens must give every report, and compare with
// itself.
#include "base/error.h"
#include "compare/gate.h"
#include "fuzzing.h"
#include "import/registry.h"

using namespace frametap;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const MemoryFile file({bytes, size});
  std::unique_ptr<CaptureReader> reader;
  try {
    reader = open_capture(file.path());
  } catch (const Error& error) {
    expect_about_the_input(error);
    return 0;
  }
  make_every_report_and_a_trace(*reader);
  const Digest digest = digest_of(*reader, {});
  const std::vector<Side> sides = {{"ref", {digest}}, {"new", {digest}}};
  const Comparison comparison(sides, 0.05);
  if (ask_gate(comparison, {}).answer == Gate::Answer::failed || !comparison.contrasts.front().added.empty())
    std::abort();
  return 0;
}
