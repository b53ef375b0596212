// Turns what the user names into the runs of one side: a file, a folder of runs, or an iteration of a benchmark.
#pragma once

#include <string>
#include <vector>

#include "bench/results.h"
#include "compare/comparison.h"

namespace frametap::inline jobs {

struct ReadingOptions {
  DigestOptions digest;
  std::string separator;   ///< It is guessed if empty.
  std::string output_dir;  ///< Where iterations are, unless their name says.
  std::string benchmark;   ///< If not empty, a results folder may hold others too.
  std::vector<std::string> symbol_folders;
};

/// `log` may be empty. The summary report in it, if it has one, joins the figures.
Digest read_run(const std::string& path, const std::string& log, const ReadingOptions& options);

/// It has the stored figures, and the zones too where the captures are still there.
Side side_of(const Results& results, const Iteration& iteration, const ReadingOptions& options);

Side read_side(const std::string& name, const ReadingOptions& options);

bool names_iteration(const std::string& name);
/// `output_dir` is as in ReadingOptions.
std::pair<Results, Iteration> find_iteration(const std::filesystem::path& name, const std::string& output_dir);

/// Of a folder or an iteration, the file of the run with the median frame time.
std::string typical_run(const std::string& name, const ReadingOptions& options);

/// For a command that reads one file, an iteration stands for its typical run.
std::string file_named(const std::string& name);

}  // namespace frametap::inline jobs
