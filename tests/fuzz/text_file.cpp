// Takes a table, a log or a JSON file of another tool's. Whatever opens must compare with itself.
#include <sys/mman.h>

#include "base/error.h"
#include "compare/gate.h"
#include "formats/registry.h"

using namespace frametap;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const Descriptor file(memfd_create("input", 0));
  write_all(file, {bytes, size});
  std::unique_ptr<CaptureReader> reader;
  try {
    reader = open_capture("/proc/self/fd/" + std::to_string(file.get()));
  } catch (const Error&) {
    return 0;
  }
  const Digest digest = digest_of(*reader, {});
  const std::vector<Side> sides = {{"ref", {digest}}, {"new", {digest}}};
  const Comparison comparison(sides, 0.05);
  if (ask_gate(comparison, {}).answer == Gate::Answer::failed || !comparison.contrasts.front().added.empty())
    std::abort();
  return 0;
}
