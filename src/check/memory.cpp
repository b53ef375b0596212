// Objects of known sizes appear in their categories of memory, and go again.
#include <fmt/format.h>
#include "analysis/counters.h"
#include "base/text.h"
#include "check/check.h"

namespace frametap::inline check {
namespace {

void allocate_and_release(Stage& stage) {
  stage.seen.tally = stage.renderer.allocate();
  sleep_for(20);
  stage.end_frame();
  stage.renderer.release();
  sleep_for(20);
  stage.end_frame();
}

std::string in_mib(double bytes) { return fmt::format("{:g} MiB", bytes / (1 << 20)); }

Answer judge_memory(const Evidence& evidence) {
  const Analysis& analysis = evidence.analysis;
  std::map<std::string, std::vector<double>> levels;
  for_each_sample(analysis.reader, analysis.selection, [&](const CounterSample& sample) {
    const Name& name = analysis.capture.names[sample.name];
    if (name.category == category::memory) levels[name.text].push_back(sample.value);
  });
  std::vector<std::string> expected;
  std::vector<std::string> measured;
  for (const auto& [category, count] : evidence.seen.tally) {
    const auto bytes = static_cast<double>(count);
    std::vector<double>& sizes = levels[category];
    // A category that was empty may have no sample from before the objects.
    if (sizes.size() < 3) sizes.insert(sizes.begin(), 0);
    const double peak = std::ranges::max(sizes);
    if (peak - sizes.front() != bytes)
      return conclude(false, fmt::format("{} more in {}", in_mib(bytes), category), in_mib(peak - sizes.front()));
    if (peak - sizes.back() != bytes)
      return conclude(false, fmt::format("{} freed in {}", in_mib(bytes), category), in_mib(peak - sizes.back()));
    expected.push_back(in_mib(bytes));
    measured.push_back(in_mib(peak - sizes.front()));
  }
  return conclude(true, join(expected, " and "), join(measured, " and "));
}

}  // namespace

extern const Check memory_check{.name = "Memory",
                                .expected = "the objects' sizes",
                                .workload = allocate_and_release,
                                .judge = judge_memory,
                                .is_exact = true,
                                .subjects = Check::For::graphics};

}  // namespace frametap::inline check
