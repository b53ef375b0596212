#include "devices/survey.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "devices/isolated.h"
#include "system/process_memory.h"

namespace frametap::inline devices {
namespace {

using Source = Sighting::Source;

/// An API whose loader opens all drivers at once, unless a variable lists some.
struct Loader {
  Source source;
  void (*probe)(const SeeGpu&);
  std::vector<const char*> variables;
  const char* folder;
};

std::set<std::string> driver_files(const Loader& loader) {
  std::vector<std::string> places;
  for (const char* variable : loader.variables) {
    if (const char* listed = std::getenv(variable); listed != nullptr && places.empty()) places = split(listed, ':');
  }
  if (places.empty()) {
    for (const char* root : {"/etc/", "/usr/local/share/", "/usr/share/"})
      places.push_back(root + std::string(loader.folder));
  }
  std::set<std::string> files;
  for (const std::string& place : places) {
    std::error_code error;
    if (std::filesystem::is_regular_file(place, error)) files.insert(place);
    for (std::filesystem::directory_iterator entry(place, error), end; !error && entry != end; entry.increment(error)) {
      if (entry->path().extension() == ".json") files.insert(entry->path());
    }
  }
  return files;
}

/// Gets the answers of the sound drivers, and names the others.
void probe_each_driver(const Loader& loader, Nanoseconds timeout, ProbeResult& whole) {
  const std::set<std::string> files = driver_files(loader);
  std::vector<Probe> probes;
  probes.reserve(files.size());
  for (const std::string& file : files) {
    probes.emplace_back([&](const SeeGpu& see) {
      for (const char* variable : loader.variables) setenv(variable, file.c_str(), 1);
      loader.probe([&](Sighting seen) { seen.driver_file = file, see(seen); });
    });
  }
  if (files.size() < 2) return void(whole.problem += files.empty() ? "" : ": " + *files.begin());
  whole.sightings.clear();
  std::vector<std::string> problems;
  auto file = files.begin();
  for (const ProbeResult& result : run_isolated(probes, timeout)) {
    whole.sightings.insert(whole.sightings.end(), result.sightings.begin(), result.sightings.end());
    if (result.has_broken_down) problems.push_back(result.problem + ": " + *file);
    ++file;
  }
  if (!problems.empty()) whole.problem = join(problems, "; ");
}

std::optional<SystemMemory> read_system_memory() {
  const std::string text = read_small_file("/proc/meminfo");
  const std::size_t total = text.find("MemTotal:");
  const std::size_t available = text.find("MemAvailable:");
  if (total == std::string::npos || available == std::string::npos) return std::nullopt;
  const auto bytes_after = [&](std::size_t key) {
    return std::strtoll(&text[text.find(':', key) + 1], nullptr, 10) * 1024;
  };
  return SystemMemory{bytes_after(total), bytes_after(available)};
}

}  // namespace

std::vector<const char*> driver_variables(Source source) {
  if (source == Source::vulkan) return {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"};
  return {"__EGL_VENDOR_LIBRARY_FILENAMES"};
}

Survey survey_gpus(Nanoseconds timeout) {
  // In the order of Source. Even reading sysfs can wake a GPU, and hang on one that has failed.
  std::vector<ProbeResult> results = run_isolated({probe_nvml, probe_vulkan, probe_egl, probe_sysfs}, timeout);
  for (const Loader& loader : {Loader{Source::vulkan, probe_vulkan, driver_variables(Source::vulkan), "vulkan/icd.d"},
                               Loader{Source::egl, probe_egl, driver_variables(Source::egl), "glvnd/egl_vendor.d"}}) {
    ProbeResult& result = results[static_cast<std::size_t>(loader.source)];
    if (result.has_broken_down) probe_each_driver(loader, timeout, result);
  }
  Survey survey{.machine = read_system_memory()};
  std::vector<Sighting> all;
  for (std::size_t source = 0; source < results.size(); ++source) {
    const ProbeResult& result = results[source];
    all.insert(all.end(), result.sightings.begin(), result.sightings.end());
    if (result.has_broken_down) survey.broken.insert(static_cast<Source>(source));
    if (!result.problem.empty() || result.sightings.empty())
      survey.problems[static_cast<Source>(source)] = result.problem.empty() ? "it lists no GPU" : result.problem;
  }
  survey.gpus = merge(std::move(all));
  return survey;
}

std::optional<std::int64_t> gpu_bytes_of(std::int64_t pid, Nanoseconds timeout) {
  std::optional<std::int64_t> total = drm_bytes(fmt::format("/proc/{}", pid));
  const std::vector<ProbeResult> results = run_isolated({std::bind_front(probe_nvml_process, pid)}, timeout);
  for (const Sighting& seen : results.front().sightings) total = total.value_or(0) + seen.used;
  return total;
}

}  // namespace frametap::inline devices
