#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"

namespace frametap {
namespace {

std::optional<std::int64_t> number_in_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? parse_integer(value) : std::nullopt;
}

void give_to_sudo_caller(const Descriptor& file, const std::string& path) {
  const std::optional<std::int64_t> user = sudo_caller();
  if (!user) return;
  // Through a link, the file could be one that the caller must not own.
  struct stat named {};
  if (lstat(path.c_str(), &named) != 0 || !(S_ISDIR(named.st_mode) || (S_ISREG(named.st_mode) && named.st_nlink == 1)))
    return;
  const auto group = static_cast<gid_t>(number_in_environment("SUDO_GID").value_or(-1));
  if (fchown(file.get(), static_cast<uid_t>(*user), group) != 0) {
    warn(fmt::format("{} belongs to root, since its owner cannot be changed: {}.", path, describe_errno(errno)));
  }
}

Descriptor for_writing(int number, const std::string& path) {
  if (number < 0) fail("cannot write {}: {}. Choose another place with --output.", path, describe_errno(errno));
  Descriptor file(number);
  give_to_sudo_caller(file, path);
  return file;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool read_at(const Descriptor& file, std::uint64_t offset, std::span<std::uint8_t> buffer) {
  while (!buffer.empty()) {
    const ssize_t count = pread(file.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    buffer = buffer.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
  return true;
}

int write_all(const Descriptor& file, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return 0;
}

std::string read_small_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> buffer{};
  const ssize_t count = file.is_open() ? read(file.get(), buffer.data(), buffer.size()) : -1;
  return count > 0 ? std::string(trim({buffer.data(), static_cast<std::size_t>(count)})) : "";
}

std::optional<std::int64_t> sudo_caller() { return geteuid() == 0 ? number_in_environment("SUDO_UID") : std::nullopt; }

void give_folder_to_sudo_caller(const std::string& path) {
  if (sudo_caller())
    give_to_sudo_caller(Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)), path);
}

std::optional<Descriptor> create_new_file(const std::string& path) {
  const int number = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (number < 0 && errno == EEXIST) return std::nullopt;
  return for_writing(number, path);
}

Descriptor open_to_overwrite(const std::string& path) {
  return for_writing(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666), path);
}

void empty_file(const Descriptor& file, const std::string& path) {
  if (ftruncate(file.get(), 0) != 0 && errno != EINVAL) fail("cannot empty {}: {}.", path, describe_errno(errno));
}

}  // namespace frametap
