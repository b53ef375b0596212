#include "formats/registry.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/file.h"
#include "formats/ftap/reader.h"
#include "formats/tracy/container.h"
#include "formats/tracy/file_reader.h"

namespace frametap {
namespace {

struct InputFormat {
  bool (*recognises)(Bytes start);
  std::unique_ptr<CaptureReader> (*open)(Descriptor file, const std::string& path);
};

constexpr InputFormat formats[] = {
    {ftap::recognises, ftap::open},
    {tracy::recognises, tracy::open},
};

constexpr std::size_t bytes_to_recognise = 4096;

}  // namespace

InputFile open_input(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    const std::string cause = describe_errno(errno);
    const bool lacks_suffix = access((path + ".ftap").c_str(), F_OK) == 0;
    fail("cannot open {}: {}.{}", path, cause, lacks_suffix ? fmt::format(" Did you mean {}.ftap?", path) : "");
  }
  if (S_ISDIR(status.st_mode)) fail("{} is a folder. Name a capture in it.", path);
  if (!S_ISREG(status.st_mode))
    fail("{} is a pipe or a device, and a capture is read more than once. Save it to a file first.", path);
  if (status.st_size == 0) fail("{} is empty. If frametap wrote it, the disk was full.", path);

  std::vector<std::uint8_t> start(std::min(bytes_to_recognise, static_cast<std::size_t>(status.st_size)));
  if (!read_at(file, 0, start)) fail("cannot read {}: {}.", path, describe_errno(errno));
  return {std::move(file), std::move(start)};
}

std::unique_ptr<CaptureReader> open_capture(const std::string& path) {
  InputFile input = open_input(path);
  for (const InputFormat& format : formats) {
    if (format.recognises(input.start)) return format.open(std::move(input.file), path);
  }
  fail("{} is not a frametap capture or a Tracy file. `frametap profile APP` makes a capture.", path);
}

}  // namespace frametap
