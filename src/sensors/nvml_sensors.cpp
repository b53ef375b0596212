// The sensors of NVIDIA's cards. The layouts and numbers are those of NVML's published interface.
#include <memory>

#include "devices/nvml.h"
#include "sensors/discovery.h"

namespace frametap::inline sensors {
namespace {

class NvmlCard {
 public:
  NvmlCard(std::shared_ptr<Nvml> nvml, Nvml::Handle handle, std::string device, bool has_only_load)
      : nvml_(std::move(nvml)), handle_(handle), device_(std::move(device)), has_only_load_(has_only_load) {}

  void operator()(Readings& out) {
    using enum SensorKind;
    constexpr int graphics_clock = 0, memory_clock = 2, on_die = 0;
    if (unsigned loads[2] = {}; nvml_->call("nvmlDeviceGetUtilizationRates", handle_, +loads))
      out.add({device_, sensor_name::load, load}, loads[0]);
    if (has_only_load_) return;
    out.add({device_, sensor_name::clock, clock}, figure("nvmlDeviceGetClockInfo", 1, graphics_clock));
    out.add({device_, sensor_name::memory_clock, other_clock}, figure("nvmlDeviceGetClockInfo", 1, memory_clock));
    out.add({device_, sensor_name::power, energy_power}, present_power());
    out.add({device_, sensor_name::power_limit, power_limit}, figure("nvmlDeviceGetEnforcedPowerLimit", 1e-3));
    out.add({device_, sensor_name::temperature, temperature}, figure("nvmlDeviceGetTemperature", 1, on_die));
    add_throttling(out);
    if (out.values.empty() && has_answered_) fail("it no longer answers");
    has_answered_ = !out.values.empty();
  }

 private:
  struct FieldValue {
    std::uint32_t field, scope;
    std::int64_t time, latency;
    int type, result;
    std::uint64_t value;
  };

  std::optional<double> figure(const char* function, double scale, auto... arguments) {
    unsigned value = 0;
    return nvml_->call(function, handle_, arguments..., &value) ? std::optional(value * scale) : std::nullopt;
  }

  /// The usual call gives the mean of the last second on most recent cards.
  std::optional<double> present_power() {
    constexpr std::uint32_t instant_power = 186;
    if (FieldValue power{instant_power};
        nvml_->call("nvmlDeviceGetFieldValues", handle_, 1, &power) && power.result == 0)
      return static_cast<std::uint32_t>(power.value) * 1e-3;
    return figure("nvmlDeviceGetPowerUsage", 1e-3);
  }

  void add_throttling(Readings& out) {
    constexpr std::uint64_t power_cap = 0x4, in_hardware = 0x8, heat = 0x20 | 0x40, power_brake = 0x80;
    std::uint64_t reasons = 0;
    if (!nvml_->call("nvmlDeviceGetCurrentClocksEventReasons", handle_, &reasons) &&
        !nvml_->call("nvmlDeviceGetCurrentClocksThrottleReasons", handle_, &reasons))
      return;
    const bool is_hot = (reasons & heat) != 0;
    out.add_flag(device_, sensor_name::by_heat, is_hot);
    out.add_flag(device_, sensor_name::by_power,
                 (reasons & (power_cap | power_brake | (is_hot ? 0 : in_hardware))) != 0);
  }

  std::shared_ptr<Nvml> nvml_;
  Nvml::Handle handle_;
  std::string device_;
  bool has_only_load_;
  bool has_answered_ = false;
};

void find_cards(bool is_thor, Readings& out) {
  const auto nvml = std::make_shared<Nvml>();
  if (!nvml->is_installed()) return;
  const std::vector<Nvml::Handle> cards = nvml->open();
  std::vector<std::string> names;
  names.reserve(cards.size());
  for (Nvml::Handle card : cards) names.push_back(is_thor ? jetson_gpu_device : nvml->text("nvmlDeviceGetName", card));
  number_namesakes(names);
  for (std::size_t at = 0; at < cards.size(); ++at)
    out.probes.push_back({"NVML's " + names[at], NvmlCard(nvml, cards[at], names[at], is_thor)});
}

}  // namespace

SensorProbe nvml_discovery(bool is_thor) { return {"NVML", std::bind_front(find_cards, is_thor), true}; }

}  // namespace frametap::inline sensors
