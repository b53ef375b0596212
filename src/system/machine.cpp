#include "system/machine.h"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <thread>

#include <fmt/format.h>
#include "base/file.h"
#include "base/text.h"

namespace frametap::inline system {
namespace {

utsname kernel() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

std::string describe_system() {
  const utsname names = kernel();
  return fmt::format("{} {} {}, {}", names.sysname, names.release, names.machine,
                     counted(std::thread::hardware_concurrency(), "CPU"));
}

std::string cpu_governor() { return read_small_file("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"); }

bool counter_is_trusted() {
  // The kernel takes a counter off this list when it finds it unstable. A virtual machine may prefer another to it.
  const std::vector<std::string> sources =
      split(read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource"), ' ');
  return std::any_of(sources.begin(), sources.end(),
                     [](const std::string& name) { return name == "tsc" || name == "arch_sys_counter"; });
}

std::string host_name() { return kernel().nodename; }

std::string timestamp_now() { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace frametap::inline system
