#include "base/output_files.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"

namespace frametap::inline base {
namespace {

namespace fs = std::filesystem;

std::optional<std::int64_t> number_in_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? parse_integer(value) : std::nullopt;
}

gid_t callers_group() { return static_cast<gid_t>(number_in_environment("SUDO_GID").value_or(-1)); }

/// Where an operation takes place, in the terms of the system calls that end in "at".
struct Place {
  int folder;
  fs::path path;
  int link_flag;  ///< O_NOFOLLOW or 0.
  bool is_as_root;

  [[nodiscard]] fs::path beside(const std::string& other) const {
    return path.parent_path() / fs::path(other).filename();
  }
};

/// Returns -1 and sets errno if it fails.
using Operation = std::function<int(const Place&)>;

int link_flag_in(const Descriptor& folder) {
  struct stat status {};
  const bool is_roots_alone =
      fstat(folder.get(), &status) == 0 && status.st_uid == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_roots_alone ? 0 : O_NOFOLLOW;
}

int as_root(const fs::path& path, const Operation& operation) {
  Descriptor folder(open(".", O_PATH | O_CLOEXEC));
  for (const fs::path& name : path.parent_path()) {
    const int next = openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC | link_flag_in(folder));
    if (next < 0) return errno = errno == ENOTDIR ? EACCES : errno, -1;
    folder = Descriptor(next);
  }
  const int result = operation({folder.get(), path.filename(), link_flag_in(folder), true});
  if (result < 0 && errno == ELOOP) errno = EACCES;
  return result;
}

int with_least_rights(const std::string& path, const Operation& operation) {
  const std::optional<std::int64_t> caller = sudo_caller();
  const Place as_given{AT_FDCWD, path, 0, false};
  if (!caller) return operation(as_given);
  // These two change the rights of this thread alone, and return what they were.
  const int group = setfsgid(callers_group());
  setfsuid(static_cast<uid_t>(*caller));
  const bool is_caller = setfsuid(static_cast<uid_t>(-1)) == *caller;
  const int result = is_caller ? operation(as_given) : -1;
  const int error = is_caller ? errno : EPERM;
  setfsuid(0);
  setfsgid(static_cast<gid_t>(group));
  errno = error;
  return result < 0 && (error == EACCES || error == EPERM) ? as_root(path, operation) : result;
}

int error_of(int result) { return result < 0 ? errno : 0; }

/// By its descriptor, and only for what has just been made.
void give_to_caller(int made, const std::string& path) {
  if (fchown(made, static_cast<uid_t>(sudo_caller().value_or(-1)), callers_group()) != 0)
    warn(fmt::format("{} belongs to root, since its owner cannot be changed: {}.", path, describe_errno(errno)));
}

Descriptor for_writing(Descriptor file, const std::string& path) {
  if (file.is_open()) return file;
  fail("cannot write {}: {}.{} Choose another place with --output.", path, describe_errno(errno),
       errno == EACCES && sudo_caller() ? " Under sudo, a user's link must lead to where that user may write." : "");
}

}  // namespace

std::optional<std::int64_t> sudo_caller() { return geteuid() == 0 ? number_in_environment("SUDO_UID") : std::nullopt; }

Descriptor open_output(const std::string& path, int flags) {
  return Descriptor(with_least_rights(path, [&](const Place& place) {
    const int file = openat(place.folder, place.path.c_str(), flags | place.link_flag | O_CLOEXEC, 0666);
    if (file >= 0 && place.is_as_root && (flags & O_EXCL) != 0) give_to_caller(file, path);
    return file;
  }));
}

std::optional<Descriptor> create_new_file(const std::string& path) {
  Descriptor file = open_output(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open() && errno == EEXIST) return std::nullopt;
  return for_writing(std::move(file), path);
}

Descriptor open_to_overwrite(const std::string& path) {
  return for_writing(open_output(path, O_WRONLY | O_CREAT), path);
}

void empty_file(const Descriptor& file, const std::string& path) {
  if (ftruncate(file.get(), 0) != 0 && errno != EINVAL) fail("cannot empty {}: {}.", path, describe_errno(errno));
}

int create_folder(const std::string& path) {
  const fs::path named = fs::path(path).has_filename() ? fs::path(path) : fs::path(path).parent_path();
  return error_of(with_least_rights(named, [&](const Place& place) {
    if (mkdirat(place.folder, place.path.c_str(), 0777) != 0) return -1;
    if (!place.is_as_root) return 0;
    const Descriptor made(openat(place.folder, place.path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    // Another folder may have been moved here meanwhile, by the owner of the one above.
    if (std::error_code error; fs::is_empty(fmt::format("/proc/self/fd/{}", made.get()), error))
      give_to_caller(made.get(), path);
    return 0;
  }));
}

int remove_file(const std::string& path) {
  return error_of(
      with_least_rights(path, [](const Place& place) { return unlinkat(place.folder, place.path.c_str(), 0); }));
}

int rename_file(const std::string& from, const std::string& to) {
  return error_of(with_least_rights(from, [&](const Place& place) {
    return renameat(place.folder, place.path.c_str(), place.folder, place.beside(to).c_str());
  }));
}

int link_file(const std::string& from, const std::string& to) {
  return error_of(with_least_rights(from, [&](const Place& place) {
    return linkat(place.folder, place.path.c_str(), place.folder, place.beside(to).c_str(), 0);
  }));
}

}  // namespace frametap::inline base
