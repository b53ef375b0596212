// Takes a .tracy file, or its unpacked content. Whatever opens must be whole to the reports and to the writer.
#include "export/timeline/tracy_file.h"
#include "base/error.h"
#include "fuzzing.h"
#include "import/tracy/container.h"
#include "import/tracy/file_reader.h"

using namespace frametap;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const MemoryFile file;
  std::FILE* stream = fdopen(file.copy().release(), "w");
  if (tracy::recognises({bytes, size})) {
    std::fwrite(bytes, 1, size, stream);
  } else {
    tracy::Output output(stream);
    output.write_bytes(bytes, size);
    output.finish();
  }
  std::fclose(stream);

  std::unique_ptr<CaptureReader> reader;
  try {
    reader = tracy::open(file.copy(), "input");
  } catch (const Error& error) {
    expect_about_the_input(error);
    return 0;
  }
  tracy::write_file(*reader, std::nullopt, nowhere());
  return 0;
}
