#include "import/nsys/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>

namespace frametap::nsys {

bool is_bookkeeping(std::optional<std::int64_t> event_class) {
  static const std::bitset<128> classes = [] {
    std::bitset<128> bits;
    // Each API's start marker, which its finish marker follows.
    for (const std::size_t start : {8, 10, 31, 43, 45, 55, 68, 72, 79, 84, 87, 90}) bits.set(start).set(start + 1);
    constexpr std::size_t cuda_backtrace = 67;
    return bits.set(cuda_backtrace);
  }();
  const auto bit = static_cast<std::size_t>(event_class.value_or(-1));
  return bit < classes.size() && classes[bit];
}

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

}  // namespace frametap::nsys
