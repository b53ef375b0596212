// How much room a GL format takes, and what it is called.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace frametap::inline memory {

struct TexelBlock {
  std::int64_t bytes;
  std::int64_t width = 1;
  std::int64_t height = 1;
  bool is_depth_or_stencil = false;
};

/// `pixel_type` decides the size of a format that has none, or is 0.
std::optional<TexelBlock> block_of(std::uint32_t format, std::uint32_t pixel_type);

/// Such as RGBA8.
std::string gl_format_name(std::uint32_t format);

/// In the app's memory, for the `format` and `type` of an upload.
std::optional<std::int64_t> bytes_of_pixel(std::uint32_t format, std::uint32_t type);

}  // namespace frametap::inline memory
