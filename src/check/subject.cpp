#include "check/subject.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "devices/isolated.h"
#include "workloads/renderer.h"

namespace frametap::inline check {
namespace {

constexpr std::pair<Api, Sighting::Source> checked_apis[] = {{Api::opengl, Sighting::Source::egl},
                                                             {Api::vulkan, Sighting::Source::vulkan}};

/// The survey names a broken driver as in "a driver crashed: /folder/driver.json", with "; " between several.
std::string without_folders(const std::string& problems) {
  std::vector<std::string> parts = split(problems, ';');
  for (std::string& part : parts) {
    const std::size_t slash = part.rfind('/');
    const std::size_t colon = part.find(": ");
    if (slash != std::string::npos) part = (colon < slash ? part.substr(0, colon + 2) : "") + part.substr(slash + 1);
  }
  return join(parts, ";");
}

/// Drivers add versions to a name in brackets, which would make every row too wide.
std::string label_of(std::size_t index, const std::string& name, Api api) {
  return fmt::format("{}: {} ({})", index, name.substr(0, std::min(name.find(" ("), name.find('/'))), info(api).name);
}

template <std::vector<ComputeDevice> (*List)()>
void probe_compute(const SeeGpu& see) {
  for (const ComputeDevice& device : List()) {
    Sighting seen{.type = device.is_software ? Sighting::Type::software : Sighting::Type::unknown};
    seen.name = device.name;
    see(seen);
  }
}

/// Their names do not say which GPU of `frametap info` they are, so they have the numbers of their own API.
void add_compute_subjects(Subjects& subjects, Nanoseconds timeout) {
  constexpr Api compute_apis[] = {Api::cuda, Api::opencl};
  const std::vector<ProbeResult> results =
      run_isolated({probe_compute<cuda_devices>, probe_compute<opencl_devices>}, timeout);
  for (std::size_t at = 0; at < results.size(); ++at) {
    const auto& [sightings, problem, has_broken_down] = results[at];
    for (std::size_t place = 0; place < sightings.size(); ++place) {
      const bool is_software = sightings[place].type == Sighting::Type::software;
      subjects.present.push_back({compute_apis[at], place,
                                  label_of(place, shortened(sightings[place].name.get(), 40), compute_apis[at]),
                                  static_cast<int>(place), "", true, is_software});
    }
    if (!problem.empty())
      subjects.absent.push_back({info(compute_apis[at]).name, without_folders(problem), has_broken_down});
  }
}

}  // namespace

Subjects find_subjects(const Survey& survey, Nanoseconds timeout) {
  Subjects subjects;
  std::set<std::pair<Api, std::string>> names;
  for (std::size_t index = 0; index < survey.gpus.size(); ++index) {
    const Gpu& gpu = survey.gpus[index];
    for (const auto& [api, source] : checked_apis) {
      if (gpu.seen_by(source) == nullptr && !survey.problems.contains(source)) {
        subjects.absent.push_back({label_of(index, gpu.text(&Sighting::name), api),
                                   fmt::format("no {} driver lists it", info(api).name), false});
      }
      // Two drivers may serve one GPU. But Mesa lists its software renderer once for each GPU that it cannot drive.
      std::set<std::string> drivers;
      for (const Sighting& seen : gpu.sightings) {
        const std::string name = seen.name.get();
        if (seen.source != source || !drivers.insert(name + seen.driver.get()).second) continue;
        Subject subject{api,
                        index,
                        label_of(index, name, api),
                        seen.place,
                        names.emplace(api, name).second ? name : "",
                        seen.timestamps == Sighting::Has::yes,
                        seen.type == Sighting::Type::software};
        if (drivers.size() > 1) subject.label += fmt::format(", driver {}", drivers.size());
        if (const std::string file = seen.driver_file.get(); !file.empty()) {
          for (const char* variable : driver_variables(source)) subject.variables.emplace_back(variable, file);
        }
        subjects.present.push_back(std::move(subject));
      }
    }
  }
  for (const auto& [api, source] : checked_apis) {
    if (const auto problem = survey.problems.find(source); problem != survey.problems.end())
      subjects.absent.push_back({info(api).name, without_folders(problem->second), survey.broken.contains(source)});
  }
  add_compute_subjects(subjects, timeout);
  std::set<std::size_t> gpus;
  for (Subject& subject : subjects.present) subject.is_first_of_gpu = gpus.insert(subject.gpu).second;
  return subjects;
}

}  // namespace frametap::inline check
