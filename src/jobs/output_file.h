// The one file that a command writes. "-" is standard output.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace frametap::inline jobs {

struct OutputChoice {
  std::string path;
  bool overwrite = false;
  bool quiet = false;
};

/// The usual place for what is made of `input`.
std::string beside(const std::string& input, const std::string& extension);

/// Fails if it cannot be written, or is one of the inputs. It comes before a large file is read.
void check_output(const OutputChoice& output, const std::vector<std::string>& inputs, bool is_text);

/// The file appears whole, or not at all.
void write_output(const OutputChoice& choice, const std::function<void(std::FILE*)>& write);

}  // namespace frametap::inline jobs
