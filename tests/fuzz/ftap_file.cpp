// Takes a capture, and mends its checksums so that the damage gets past them. Whatever opens must give every report, a
// trace, a page and a digest.
#include "base/error.h"
#include "compare/digest.h"
#include "fuzzing.h"
#include "page/pages.h"
#include "store/layout.h"
#include "store/reader.h"

using namespace frametap;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  std::vector<std::uint8_t> content(bytes, bytes + size);
  store::BlockHeader header{};
  for (std::size_t at = sizeof(store::FileHeader); at + sizeof header <= size; at += sizeof header + header.length) {
    std::memcpy(&header, bytes + at, sizeof header);
    if (header.length > size - at - sizeof header) break;
    header.checksum = store::checksum(header.type, {bytes + at + sizeof header, header.length});
    std::memcpy(&content[at], &header, sizeof header);
  }
  const MemoryFile file(content);
  try {
    const std::unique_ptr<CaptureReader> reader = store::open(file.copy(), "input");
    make_every_report_and_a_trace(*reader);
    write_run_page(*reader, {}, nowhere());
    digest_of(*reader, {});
  } catch (const Error&) {
    // A refusal.
  }
  return 0;
}
