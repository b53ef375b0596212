// Where a report goes if not to the console: a file, or another program's input.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>

namespace frametap::inline jobs {

class Destination {
 public:
  static Destination file(const std::string& path, bool overwrite, const std::string& shown_as = "");
  /// `command` is split at blanks and run without a shell.
  static Destination program(const std::string& command);

  ~Destination();
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  [[nodiscard]] std::FILE* stream() const { return stream_; }

  /// Fails if anything could not be written, or the program did not succeed.
  void close();

 private:
  Destination(std::string name, int descriptor, pid_t child);

  std::string name_;
  std::FILE* stream_;
  pid_t child_;
};

/// Fails if something written to `stream` did not arrive.
void check_written(std::FILE* stream, const std::string& name);

}  // namespace frametap::inline jobs
