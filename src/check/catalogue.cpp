#include "base/text.h"
#include "check/check.h"

namespace frametap::inline check {

extern const Check calls_check, gpu_time_check, ranges_check, idle_check, cpu_bound_check, gpu_bound_check,
    sleeping_check, stutter_check, memory_check, slowdown_check, vsync_check, sensors_check;

std::span<const Check* const> all_checks() {
  static constexpr const Check* checks[] = {&calls_check,     &gpu_time_check,  &ranges_check,   &idle_check,
                                            &cpu_bound_check, &gpu_bound_check, &sleeping_check, &stutter_check,
                                            &memory_check,    &slowdown_check,  &vsync_check,    &sensors_check};
  return checks;
}

const Check& find_check(std::string_view name) {
  std::vector<std::string> known;
  for (const Check* check : all_checks()) {
    if (lower_case(check->name) == lower_case(name)) return *check;
    known.emplace_back(check->name);
  }
  fail("there is no check named '{}'.{} There are {}.", name, suggestion(name, known), join(known, ", "));
}

}  // namespace frametap::inline check
