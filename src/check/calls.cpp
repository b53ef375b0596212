// Each call that the workload makes is in the capture, once.
#include "base/text.h"
#include "check/check.h"

namespace frametap::inline check {
namespace {

void make_calls(Stage& stage) {
  const Tally before = stage.renderer.calls();
  for (int frame = 0; frame < 10; ++frame) {
    stage.renderer.push_range("scene");
    for (int call = 0; call < 1000; ++call) stage.renderer.set_state();
    stage.renderer.work(1);
    stage.renderer.pop_range();
    stage.finish();
    stage.end_frame();
  }
  for (const auto& [function, count] : stage.renderer.calls()) stage.seen.tally[function] = count - before.at(function);
}

Answer judge_calls(const Evidence& evidence) {
  const Analysis& analysis = evidence.analysis;
  Tally made = evidence.seen.tally;
  Tally recorded;
  for (const NameId id : analysis.capture.names.ids()) {
    const Name& name = analysis.capture.names[id];
    if (name.category != calls_of(evidence.subject.api)) continue;
    recorded[name.text] += static_cast<std::int64_t>(analysis.durations[id].moments.count());
    made.try_emplace(name.text, 0);
  }
  std::int64_t all_made = 0;
  std::int64_t all_recorded = 0;
  for (const auto& [function, count] : made) {
    if (recorded[function] != count)
      return conclude(false, counted(count, "call") + " of " + function, counted(recorded[function], "call"));
    all_made += count;
    all_recorded += recorded[function];
  }
  return conclude(true, counted(all_made, "call"), counted(all_recorded, "call"));
}

}  // namespace

extern const Check calls_check{
    .name = "Calls", .expected = "each call once", .workload = make_calls, .judge = judge_calls, .is_exact = true};

}  // namespace frametap::inline check
