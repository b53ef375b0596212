#include "jobs/bench_reference.h"

#include <algorithm>

#include "base/error.h"

namespace frametap::inline jobs {

void check_named_reference(const BenchOptions& options, const Plan& plan) {
  const std::filesystem::path path = options.reference;
  const Results results(!names_iteration(path)   ? path.string()
                        : path.has_parent_path() ? path.parent_path().string()
                                                 : options.output_dir);
  const std::string last_part = path.filename();
  const std::string name = names_iteration(path) ? last_part.substr(0, last_part.rfind('@')) : options.name;
  const auto is_of_phase = [&name](const std::string& each) { return each.starts_with(name_with_phase(name, "")); };
  if (plan.has_phases() && std::ranges::any_of(results.benchmarks(), is_of_phase)) return;
  read_side(path, {.output_dir = options.output_dir, .benchmark = options.name});
}

Side read_named_reference(const BenchOptions& options, const PhaseRuns& runs) {
  const std::string& benchmark = runs.iteration.benchmark;
  const bool is_one_of_several = benchmark != options.name;
  std::string name = options.reference;
  if (is_one_of_several && names_iteration(name)) name.insert(name.rfind('@'), name_with_phase("", runs.phase));
  Side side = read_side(name, {.output_dir = options.output_dir, .benchmark = benchmark});
  if (is_one_of_several && side.runs.front().conditions["phases"] != runs.phase)
    fail("{} has no runs of the phase {}. Name a results folder or an iteration that has.", name, runs.phase);
  return side;
}

}  // namespace frametap::inline jobs
