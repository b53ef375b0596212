// Finds this machine's sensors. None needs root, except for the power of an x86 processor.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>

#include "sensors/probe.h"

namespace frametap::inline sensors {

/// Gives the processes of the app that use a GPU. Any thread may call it.
using GpuProcesses = std::function<std::vector<pid_t>()>;

/// The probe that finds all the others.
SensorProbe sensor_discovery(GpuProcesses processes);

// Its parts. `root` is that of sysfs.

void find_cpu_sensors(const std::filesystem::path& root, std::vector<SensorProbe>& probes);
void find_jetson_sensors(const std::filesystem::path& root, Readings& out);
/// For a GPU whose driver is amdgpu, i915 or xe. `folder` is that of its PCI device.
void find_pci_gpu_sensors(const std::filesystem::path& folder, const std::string& device,
                          std::vector<SensorProbe>& probes);
/// On a Thor, only NVML has the GPU's load, and sysfs has the rest.
SensorProbe nvml_discovery(bool is_thor);
/// The share of each engine's time that the app takes. `devices` has the GPUs' names by their PCI addresses.
SensorProbe drm_load_probe(GpuProcesses processes, std::map<std::string, std::string> devices);

/// Adds a number to each name that is there more than once.
void number_namesakes(std::vector<std::string>& names);

/// The entries of a folder whose names start with `prefix`.
std::vector<std::filesystem::path> entries_named(const std::filesystem::path& folder, std::string_view prefix);

/// The file of that name in each of the folders.
std::vector<std::filesystem::path> each_with(std::vector<std::filesystem::path> folders, const char* file);

/// Those of the folders whose file `label` holds a text that `pattern` is found in, whatever its case.
std::vector<std::filesystem::path> labelled(std::vector<std::filesystem::path> folders, const char* label,
                                            const char* pattern);

}  // namespace frametap::inline sensors
