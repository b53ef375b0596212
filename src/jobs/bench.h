// Runs a named benchmark, keeps the result, and compares it with the reference and with the iteration before.
#pragma once

#include <functional>

#include "jobs/compare.h"
#include "jobs/profile.h"

namespace frametap::inline jobs {

struct BenchOptions {
  std::string name;
  std::vector<std::string> app_arguments;
  Settings settings;  ///< Those that flags give.
  std::string output_dir;
  std::string output_name;
  std::string note;
  std::string against;
  std::string reference;
  bool baseline = false;
  bool gate = false;
  PrintingOptions printing;
  /// Takes profile's flags, and then its command.
  std::function<ProfileOptions(const std::vector<std::string>&)> parse_profile;
};

/// Returns the exit status.
int run_bench(const Config& config, const BenchOptions& options);

/// Its build command, which is empty if it has none.
std::vector<std::string> build_of(const Benchmark& benchmark, const BenchOptions& options);

/// In --against, what follows it is a revision.
inline constexpr std::string_view git_prefix = "git:";

void list_benchmarks(const Config& config, const Format& format);

}  // namespace frametap::inline jobs
