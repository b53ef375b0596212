// Takes an export of Nsight Systems. Whatever opens must give every report, and a trace.
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/scratch.h"
#include "fuzzing.h"
#include "import/registry.h"

using namespace frametap;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  // SQLite opens only what has a name.
  std::string path = scratch_folder() + "/fuzz-XXXXXX";
  write_all(Descriptor(mkostemp(path.data(), O_CLOEXEC)), {bytes, size});
  try {
    make_every_report_and_a_trace(*open_capture(path));
  } catch (const Error& error) {
    expect_about_the_input(error);
  }
  unlink(path.c_str());
  return 0;
}
