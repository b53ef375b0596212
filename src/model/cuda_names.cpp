#include "model/cuda_names.h"

#include <fmt/format.h>

namespace frametap::inline model {

std::string cuda_function(std::string name) {
  const std::size_t suffix = name.rfind("_v");
  if (suffix != std::string::npos && suffix + 6 == name.size() &&
      name.find_first_not_of("0123456789", suffix + 2) == std::string::npos)
    name.resize(suffix);
  return name;
}

std::string copy_name(std::optional<std::int64_t> kind) {
  constexpr const char* labels[] = {
      "Unknown",        "Host-to-Device",         "Device-to-Host",         "Host-to-Array",           "Array-to-Host",
      "Array-to-Array", "Array-to-Device",        "Device-to-Array",        "Device-to-Device",        "Host-to-Host",
      "Peer-to-Peer",   "Unified Host-to-Device", "Unified Device-to-Host", "Unified Device-to-Device"};
  const auto place = static_cast<std::size_t>(kind.value_or(0));
  return fmt::format("[CUDA memcpy {}]", labels[place < std::size(labels) ? place : 0]);
}

std::string memory_kind_name(std::int64_t kind) {
  constexpr const char* labels[] = {"Pageable", "Pinned",        "Device",         "Array",
                                    "Managed",  "Device Static", "Managed Static", "Unknown"};
  return labels[std::min(static_cast<std::size_t>(kind), std::size(labels) - 1)];
}

}  // namespace frametap::inline model
