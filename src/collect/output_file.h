// Names and opens the capture file. Until it is used, an older file of that name is untouched and a new one is removed
// again, so an app that fails to start costs nothing.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/file.h"

namespace frametap::inline collect {

/// The text of --output between its %n marks, with everything else filled in. It ends in .ftap.
std::vector<std::string> expand_output(const std::string& pattern, pid_t app);

class OutputFile {
 public:
  /// `pattern` takes %p (`app`), %h, %n, %q{VAR} and %%. "none" opens no file. %n also passes over a number that a
  /// file with one of `other_extensions` has.
  OutputFile(const std::string& pattern, bool overwrite, pid_t app, const std::vector<std::string>& other_extensions);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Empty for "none".
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Empties the file and hands it over.
  Descriptor use();

 private:
  std::string path_;
  Descriptor file_;
  bool is_new_ = false;
};

}  // namespace frametap::inline collect
