// What one source says of one GPU. It is plain bytes, since it comes from another process.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace frametap::inline devices {

struct Sighting {
  class Text {
   public:
    Text& operator=(std::string_view text) {
      *std::copy_n(text.begin(), std::min(text.size(), sizeof bytes_ - 1), bytes_) = '\0';
      return *this;
    }
    [[nodiscard]] std::string get() const { return {bytes_, std::find(bytes_, std::end(bytes_), '\0')}; }

   private:
    char bytes_[256]{};
  };

  /// In the order in which their names are preferred.
  enum class Source : std::uint8_t { nvml, vulkan, egl, sysfs };
  enum class Type : std::uint8_t { unknown, discrete, integrated, software, in_virtual_machine };
  enum class Has : std::uint8_t { unknown, no, yes };

  Source source;
  Type type = Type::unknown;
  Has timestamps = Has::unknown;
  std::uint32_t vendor_id = 0;
  std::uint32_t device_id = 0;
  Text name;
  Text driver;
  Text api_version;
  int place = -1;    ///< In its API's list of devices, or -1 for EGL's default display.
  Text driver_file;  ///< Set if it was found with only that driver loaded. `place` then counts only that driver's.
  // Any of these tells it from other GPUs.
  Text pci_address;  ///< As in 0000:01:00.0.
  Text uuid;         ///< In lower-case hex, with no dashes.
  Text drm_node;     ///< Its render node, as in renderD128.
  // Of its own memory, in bytes, or -1.
  std::int64_t size = -1;
  std::int64_t used = -1;
  std::int64_t free = -1;
};

using SeeGpu = std::function<void(const Sighting&)>;

// Each throws Error if its source is not there. All but the last run a driver's code: see isolated.h.
void probe_nvml(const SeeGpu& see);
void probe_vulkan(const SeeGpu& see);
void probe_egl(const SeeGpu& see);
void probe_sysfs(const SeeGpu& see);

/// Sightings whose `used` is that of one process.
void probe_nvml_process(std::int64_t pid, const SeeGpu& see);

inline constexpr std::uint32_t nvidia_vendor_id = 0x10DE;

inline std::string uuid_text(const std::uint8_t (&bytes)[16]) {
  std::string text;
  for (const std::uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text.find_first_not_of('0') != std::string::npos ? text : "";
}

}  // namespace frametap::inline devices
