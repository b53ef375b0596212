#include "base/scratch.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>

#include "base/error.h"

namespace frametap::inline base {

std::string scratch_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

Descriptor scratch_file() {
  Descriptor file(open(scratch_folder().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!file.is_open()) file = Descriptor(memfd_create("frametap", MFD_CLOEXEC));
  if (!file.is_open()) fail_for_scratch(describe_errno(errno));
  return file;
}

void fail_for_scratch(const std::string& cause) {
  fail("cannot make a working copy in {}: {}. Set TMPDIR to a folder with room.", scratch_folder(), cause);
}

}  // namespace frametap::inline base
