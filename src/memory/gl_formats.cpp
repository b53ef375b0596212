#include "memory/gl_formats.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include <fmt/format.h>
#include <algorithm>
#include <vector>
#include "memory/named_values.h"

namespace frametap::inline memory {
namespace {

// The headers of desktop GL lack these.
constexpr GLenum bgra8 = 0x93A1, half_float_oes = 0x8D61, etc1 = 0x8D64, sr8 = 0x8FBD, srg8 = 0x8FBE;

struct Group {
  TexelBlock block;
  NamedValues formats;
};

const std::vector<Group>& sized_formats() {
  // clang-format off
  static const std::vector<Group> groups = {
      {{1}, FRAMETAP_NAMED_VALUES(
          GL_R8, GL_R8_SNORM, GL_R8I, GL_R8UI, sr8, GL_R3_G3_B2, GL_RGBA2, GL_ALPHA4, GL_ALPHA8, GL_LUMINANCE4,
          GL_LUMINANCE8, GL_SLUMINANCE8, GL_INTENSITY4, GL_INTENSITY8, GL_LUMINANCE4_ALPHA4)},
      {{2}, FRAMETAP_NAMED_VALUES(
          GL_R16, GL_R16_SNORM, GL_R16F, GL_R16I, GL_R16UI, GL_RG8, GL_RG8_SNORM, GL_RG8I, GL_RG8UI, srg8, GL_RGB4,
          GL_RGB5, GL_RGB565, GL_RGBA4, GL_RGB5_A1, GL_ALPHA16, GL_ALPHA16F_ARB, GL_LUMINANCE16, GL_LUMINANCE16F_ARB,
          GL_INTENSITY16, GL_LUMINANCE8_ALPHA8, GL_SLUMINANCE8_ALPHA8)},
      {{3}, FRAMETAP_NAMED_VALUES(
          GL_RGB8, GL_RGB8_SNORM, GL_RGB8I, GL_RGB8UI, GL_SRGB8)},
      {{4}, FRAMETAP_NAMED_VALUES(
          GL_R32F, GL_R32I, GL_R32UI, GL_RG16, GL_RG16_SNORM, GL_RG16F, GL_RG16I, GL_RG16UI, GL_RGBA8, GL_RGBA8_SNORM,
          GL_RGBA8I, GL_RGBA8UI, GL_SRGB8_ALPHA8, bgra8, GL_RGB10, GL_RGB10_A2, GL_RGB10_A2UI, GL_R11F_G11F_B10F,
          GL_RGB9_E5, GL_ALPHA32F_ARB, GL_LUMINANCE32F_ARB, GL_LUMINANCE16_ALPHA16, GL_LUMINANCE_ALPHA16F_ARB)},
      {{6}, FRAMETAP_NAMED_VALUES(
          GL_RGB12, GL_RGB16, GL_RGB16_SNORM, GL_RGB16F, GL_RGB16I, GL_RGB16UI)},
      {{8}, FRAMETAP_NAMED_VALUES(
          GL_RG32F, GL_RG32I, GL_RG32UI, GL_RGBA12, GL_RGBA16, GL_RGBA16_SNORM, GL_RGBA16F, GL_RGBA16I, GL_RGBA16UI,
          GL_LUMINANCE_ALPHA32F_ARB)},
      {{12}, FRAMETAP_NAMED_VALUES(
          GL_RGB32F, GL_RGB32I, GL_RGB32UI)},
      {{16}, FRAMETAP_NAMED_VALUES(
          GL_RGBA32F, GL_RGBA32I, GL_RGBA32UI)},
      {{1, 1, 1, true}, FRAMETAP_NAMED_VALUES(
          GL_STENCIL_INDEX, GL_STENCIL_INDEX1, GL_STENCIL_INDEX4, GL_STENCIL_INDEX8)},
      {{2, 1, 1, true}, FRAMETAP_NAMED_VALUES(
          GL_DEPTH_COMPONENT16, GL_STENCIL_INDEX16)},
      {{4, 1, 1, true}, FRAMETAP_NAMED_VALUES(
          GL_DEPTH_COMPONENT, GL_DEPTH_COMPONENT24, GL_DEPTH_COMPONENT32, GL_DEPTH_COMPONENT32F,
          GL_DEPTH_COMPONENT32F_NV, GL_DEPTH_STENCIL, GL_DEPTH24_STENCIL8)},
      {{8, 1, 1, true}, FRAMETAP_NAMED_VALUES(
          GL_DEPTH32F_STENCIL8, GL_DEPTH32F_STENCIL8_NV)},
      {{8, 4, 4}, FRAMETAP_NAMED_VALUES(
          GL_COMPRESSED_RGB_S3TC_DXT1_EXT, GL_COMPRESSED_RGBA_S3TC_DXT1_EXT, GL_COMPRESSED_SRGB_S3TC_DXT1_EXT,
          GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT, GL_COMPRESSED_RED_RGTC1, GL_COMPRESSED_SIGNED_RED_RGTC1, etc1,
          GL_COMPRESSED_RGB8_ETC2, GL_COMPRESSED_SRGB8_ETC2, GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2,
          GL_COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2, GL_COMPRESSED_R11_EAC, GL_COMPRESSED_SIGNED_R11_EAC,
          GL_COMPRESSED_RED, GL_COMPRESSED_RGB, GL_COMPRESSED_SRGB)},
      {{16, 4, 4}, FRAMETAP_NAMED_VALUES(
          GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT,
          GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT, GL_COMPRESSED_RG_RGTC2, GL_COMPRESSED_SIGNED_RG_RGTC2,
          GL_COMPRESSED_RGBA_BPTC_UNORM, GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM, GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT,
          GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT, GL_COMPRESSED_RGBA8_ETC2_EAC, GL_COMPRESSED_SRGB8_ALPHA8_ETC2_EAC,
          GL_COMPRESSED_RG11_EAC, GL_COMPRESSED_SIGNED_RG11_EAC, GL_COMPRESSED_RG, GL_COMPRESSED_RGBA,
          GL_COMPRESSED_SRGB_ALPHA)},
  };
  // clang-format on
  return groups;
}

bool is_among(GLenum value, std::initializer_list<GLenum> values) {
  return std::ranges::find(values, value) != values.end();
}

std::optional<TexelBlock> astc_block(GLenum format) {
  constexpr int sides[][2] = {{4, 4}, {5, 4},  {5, 5},  {6, 5},  {6, 6},   {8, 5},   {8, 6},
                              {8, 8}, {10, 5}, {10, 6}, {10, 8}, {10, 10}, {12, 10}, {12, 12}};
  for (const GLenum first : {GL_COMPRESSED_RGBA_ASTC_4x4_KHR, GL_COMPRESSED_SRGB8_ALPHA8_ASTC_4x4_KHR}) {
    if (format - first < std::size(sides)) return TexelBlock{16, sides[format - first][0], sides[format - first][1]};
  }
  return std::nullopt;
}

/// OpenGL 1.0 gives the number itself. 0 for a format that has a size.
std::int64_t channels_of(GLenum format) {
  if (is_among(format, {1, GL_RED, GL_ALPHA, GL_LUMINANCE, GL_INTENSITY, GL_SLUMINANCE})) return 1;
  if (is_among(format, {2, GL_RG, GL_LUMINANCE_ALPHA, GL_SLUMINANCE_ALPHA})) return 2;
  if (is_among(format, {3, GL_RGB, GL_SRGB})) return 3;
  return is_among(format, {4, GL_RGBA, GL_BGRA, GL_SRGB_ALPHA}) ? 4 : 0;
}

}  // namespace

std::optional<TexelBlock> block_of(std::uint32_t format, std::uint32_t pixel_type) {
  if (const std::int64_t channels = channels_of(format)) {
    if (is_among(pixel_type, {GL_UNSIGNED_SHORT_5_6_5, GL_UNSIGNED_SHORT_4_4_4_4, GL_UNSIGNED_SHORT_5_5_5_1}))
      return TexelBlock{2};
    if (pixel_type == GL_UNSIGNED_INT_2_10_10_10_REV) return TexelBlock{4};
    return TexelBlock{channels * (pixel_type == GL_FLOAT                                  ? 4
                                  : is_among(pixel_type, {GL_HALF_FLOAT, half_float_oes}) ? 2
                                                                                          : 1)};
  }
  if (format == GL_DEPTH_COMPONENT && pixel_type == GL_UNSIGNED_SHORT) format = GL_DEPTH_COMPONENT16;
  for (const auto& [block, formats] : sized_formats()) {
    if (formats.has(format)) return block;
  }
  return astc_block(format);
}

std::string gl_format_name(std::uint32_t format) {
  static const NamedValues unsized =
      FRAMETAP_NAMED_VALUES(GL_RED, GL_RG, GL_RGB, GL_RGBA, GL_BGRA, GL_SRGB, GL_SRGB_ALPHA, GL_ALPHA, GL_LUMINANCE,
                            GL_LUMINANCE_ALPHA, GL_INTENSITY);
  constexpr GLenum by_channels[] = {GL_LUMINANCE, GL_LUMINANCE_ALPHA, GL_RGB, GL_RGBA};
  if (format - 1 < std::size(by_channels)) format = by_channels[format - 1];
  if (unsized.has(format)) return unsized.name_of(format, "GL_");
  for (const Group& group : sized_formats()) {
    if (!group.formats.has(format)) continue;
    std::string name = group.formats.name_of(format, "GL_");
    std::ranges::transform(name, name.begin(), [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
    return name;
  }
  const std::optional<TexelBlock> astc = astc_block(format);
  return astc ? fmt::format("ASTC_{}x{}", astc->width, astc->height) : fmt::format("format {:#06x}", format);
}

std::optional<std::int64_t> bytes_of_pixel(std::uint32_t format, std::uint32_t type) {
  if (is_among(type, {GL_UNSIGNED_SHORT_5_6_5, GL_UNSIGNED_SHORT_5_6_5_REV, GL_UNSIGNED_SHORT_4_4_4_4,
                      GL_UNSIGNED_SHORT_4_4_4_4_REV, GL_UNSIGNED_SHORT_5_5_5_1, GL_UNSIGNED_SHORT_1_5_5_5_REV}))
    return 2;
  if (is_among(type, {GL_UNSIGNED_INT_8_8_8_8, GL_UNSIGNED_INT_8_8_8_8_REV, GL_UNSIGNED_INT_10_10_10_2,
                      GL_UNSIGNED_INT_2_10_10_10_REV, GL_UNSIGNED_INT_24_8, GL_UNSIGNED_INT_10F_11F_11F_REV,
                      GL_UNSIGNED_INT_5_9_9_9_REV}))
    return 4;
  const std::int64_t channels = is_among(format, {GL_RED_INTEGER, GL_DEPTH_COMPONENT, GL_STENCIL_INDEX}) ? 1
                                : format == GL_RG_INTEGER                                                ? 2
                                : is_among(format, {GL_BGR, GL_RGB_INTEGER})                             ? 3
                                : format == GL_RGBA_INTEGER                                              ? 4
                                                            : channels_of(format);
  const std::int64_t each = is_among(type, {GL_BYTE, GL_UNSIGNED_BYTE})                                    ? 1
                            : is_among(type, {GL_SHORT, GL_UNSIGNED_SHORT, GL_HALF_FLOAT, half_float_oes}) ? 2
                            : is_among(type, {GL_INT, GL_UNSIGNED_INT, GL_FLOAT})                          ? 4
                                                                                                           : 0;
  return channels * each > 0 ? std::optional(channels * each) : std::nullopt;
}

}  // namespace frametap::inline memory
