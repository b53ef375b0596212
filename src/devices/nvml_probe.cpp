// The GPUs that NVML knows. The layouts are those of its published interface.
#include <cctype>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "devices/nvml.h"
#include "devices/sighting.h"

namespace frametap::inline devices {
namespace {

struct Memory {
  unsigned long long total, free, used;
};

struct Pci {
  char legacy_bus_id[16];
  unsigned domain, bus, device, ids, subsystem;
  char bus_id[32];
};

struct UsingProcess {
  unsigned pid;
  unsigned long long bytes;
  unsigned instances[2];
};

}  // namespace

void probe_nvml(const SeeGpu& see) {
  Nvml nvml;
  for (Nvml::Handle gpu : nvml.open()) {
    Sighting seen{Sighting::Source::nvml};
    seen.vendor_id = nvidia_vendor_id;
    seen.name = nvml.text("nvmlDeviceGetName", gpu);
    seen.driver = "NVIDIA " + nvml.text("nvmlSystemGetDriverVersion");
    std::string uuid = lower_case(nvml.text("nvmlDeviceGetUUID", gpu));
    std::erase_if(uuid, [](unsigned char c) { return std::isxdigit(c) == 0; });
    seen.uuid = uuid;
    if (Pci pci{}; nvml.call("nvmlDeviceGetPciInfo_v3", gpu, &pci)) {
      seen.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
      seen.device_id = pci.ids >> 16;
    }
    // A Jetson has no memory of its own, and says that this is not supported.
    if (Memory memory{}; nvml.call("nvmlDeviceGetMemoryInfo", gpu, &memory)) {
      seen.size = static_cast<std::int64_t>(memory.total);
      seen.used = static_cast<std::int64_t>(memory.used);
      seen.free = static_cast<std::int64_t>(memory.free);
    }
    see(seen);
  }
}

void probe_nvml_process(std::int64_t pid, const SeeGpu& see) {
  Nvml nvml;
  for (Nvml::Handle gpu : nvml.open()) {
    Sighting seen{Sighting::Source::nvml};
    // One that both draws and computes is in both lists, with the same figure.
    for (const char* list : {"nvmlDeviceGetGraphicsRunningProcesses_v2", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
      std::vector<UsingProcess> processes(1024);
      auto count = static_cast<unsigned>(processes.size());
      processes.resize(nvml.call(list, gpu, &count, processes.data()) ? count : 0);
      for (const UsingProcess& process : processes) {
        if (process.pid == pid) seen.used = std::max(seen.used, static_cast<std::int64_t>(process.bytes));
      }
    }
    if (seen.used >= 0) see(seen);
  }
}

}  // namespace frametap::inline devices
