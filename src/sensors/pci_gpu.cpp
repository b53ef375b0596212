// The sensors of AMD's and Intel's GPUs.
#include <cstring>

#include "devices/sysfs.h"
#include "sensors/discovery.h"
#include "sensors/sensor_file.h"

namespace frametap::inline sensors {
namespace {

/// gpu_metrics starts with its size, its format and its revision. Only these versions have throttle bits that mean the
/// same on every chip: 32 for power and current, and then 16 for heat.
void read_amd_throttling(const std::string& device, const SensorFile& file, Readings& out) {
  const std::string table = file.text();
  std::uint64_t bits = 0;
  if (table.size() < 4) return;
  const bool is_card = table[2] == 1 && table[3] == 3, is_apu = table[2] == 2 && table[3] >= 2;
  const std::size_t offset = is_card ? 112 : 120;
  if ((!is_card && !is_apu) || table.size() < offset + sizeof bits) return;
  std::memcpy(&bits, &table[offset], sizeof bits);
  if (bits == UINT64_MAX) return;
  // RDNA3 has the bit for its hot spot set all the time.
  constexpr std::uint64_t hot_spot = 1 << 4;
  out.add_flag(device, sensor_name::by_power, (bits & UINT32_MAX) != 0);
  out.add_flag(device, sensor_name::by_heat, (bits >> 32 & UINT16_MAX & ~hot_spot) != 0);
}

void add_amdgpu(const std::filesystem::path& folder, const std::string& device, DeviceFiles& gpu) {
  using enum SensorKind;
  gpu.add(sensor_name::load, load, {folder / "gpu_busy_percent"}, 1);
  for (const std::filesystem::path& monitor : entries_named(folder / "hwmon", "hwmon")) {
    gpu.add(sensor_name::clock, clock, {monitor / "freq1_input"}, 1e-6);
    gpu.add(sensor_name::memory_clock, other_clock, {monitor / "freq2_input"}, 1e-6);
    gpu.add(sensor_name::power, energy_power,
            {monitor / (is_there(monitor / "power1_input") ? "power1_input" : "power1_average")}, 1e-6);
    gpu.add(sensor_name::power_limit, power_limit, {monitor / "power1_cap"}, 1e-6);
    gpu.add(sensor_name::temperature, temperature, {monitor / "temp1_input"}, 1e-3);
  }
  if (const std::filesystem::path table = folder / "gpu_metrics"; is_there(table))
    gpu.add_probe(table, std::bind_front(read_amd_throttling, device, SensorFile(table)));
}

/// The names of the files with the reasons start with `reasons`.
void add_intel(const std::filesystem::path& folder, const std::string& reasons, DeviceFiles& gpu) {
  gpu.add_flag(sensor_name::by_power, {reasons + "pl1", reasons + "pl2", reasons + "pl4", reasons + "vr_tdc"});
  gpu.add_flag(sensor_name::by_heat,
               {reasons + "thermal", reasons + "prochot", reasons + "ratl", reasons + "vr_thermalert"});
  for (const std::filesystem::path& monitor : entries_named(folder / "hwmon", "hwmon")) {
    // With xe, the first is the whole card's, and some cards have only the second, which is the chip's.
    gpu.add_energy(monitor / (is_there(monitor / "energy1_input") ? "energy1_input" : "energy2_input"),
                   sensor_name::power, SensorKind::energy_power);
    gpu.add(sensor_name::temperature, SensorKind::temperature, {monitor / "temp1_input", monitor / "temp2_input"},
            1e-3);
  }
}

}  // namespace

void find_pci_gpu_sensors(const std::filesystem::path& folder, const std::string& device,
                          std::vector<SensorProbe>& probes) {
  DeviceFiles gpu(device, probes, folder / "power/runtime_status");
  const std::string driver = name_of_link(folder / "driver");
  if (driver == "amdgpu") add_amdgpu(folder, device, gpu);
  if (const auto cards = entries_named(folder / "drm", "card"); driver == "i915" && !cards.empty()) {
    gpu.add(sensor_name::clock, SensorKind::clock, {cards.front() / "gt_act_freq_mhz"}, 1);
    gpu.add(sensor_name::clock_limit, SensorKind::clock_limit, {cards.front() / "gt_max_freq_mhz"}, 1);
    add_intel(folder, cards.front() / "gt/gt0/throttle_reason_", gpu);
  }
  if (const std::filesystem::path clocks = folder / "tile0/gt0/freq0"; driver == "xe") {
    gpu.add(sensor_name::clock, SensorKind::clock, {clocks / "act_freq"}, 1);
    gpu.add(sensor_name::clock_limit, SensorKind::clock_limit, {clocks / "max_freq"}, 1);
    add_intel(folder, clocks / "throttle/reason_", gpu);
  }
}

}  // namespace frametap::inline sensors
