// The names of the Vulkan formats that apps draw into.
#pragma once

#include <cstdint>
#include <string>

namespace frametap::inline memory {

/// Such as B8G8R8A8_UNORM.
std::string vulkan_format_name(std::uint32_t format);

}  // namespace frametap::inline memory
