#include "jobs/destination.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/file.h"
#include "base/output_files.h"
#include "base/text.h"

namespace frametap::inline jobs {

void check_written(std::FILE* stream, const std::string& name) {
  if (std::fflush(stream) != 0 || std::ferror(stream) != 0) {
    fail("cannot write all of {}: {}.", name, describe_errno(errno));
  }
}

Destination::Destination(std::string name, int descriptor, pid_t child)
    : name_(std::move(name)), stream_(fdopen(descriptor, "w")), child_(child) {
  if (stream_ == nullptr) fail("cannot write {}: {}.", name_, describe_errno(errno));
}

Destination Destination::file(const std::string& path, bool overwrite, const std::string& shown_as) {
  std::optional<Descriptor> opened = create_new_file(path);
  if (!opened) {
    if (!overwrite) fail("{} exists. Add --force-overwrite to replace it.", path);
    opened = open_to_overwrite(path);
    empty_file(*opened, path);
  }
  return {shown_as.empty() ? path : shown_as, opened->release(), 0};
}

Destination Destination::program(const std::string& command) {
  std::vector<std::string> words = split(command, ' ');
  std::erase(words, "");
  if (words.empty()) fail("--output @ names no command. Write it like '@sort -n'.");

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot run '{}': {}.", command, describe_errno(errno));
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, reading.get(), STDIN_FILENO);
  std::fflush(stdout);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front().c_str(), &actions, nullptr, c_strings(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot run '{}': {}.", command, describe_errno(error));
  // A program such as head may stop reading.
  std::signal(SIGPIPE, SIG_IGN);
  return {command, writing.release(), child};
}

Destination::~Destination() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (child_ != 0) std::signal(SIGPIPE, SIG_DFL);
}

void Destination::close() {
  if (child_ == 0) check_written(stream_, name_);
  std::fclose(std::exchange(stream_, nullptr));
  int status = 0;
  if (child_ != 0 && waitpid(child_, &status, 0) == child_ && status != 0) fail("the command '{}' failed.", name_);
}

}  // namespace frametap::inline jobs
