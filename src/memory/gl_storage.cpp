#include "memory/gl_storage.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include <algorithm>
#include <utility>

namespace frametap::inline memory {
namespace {

using wire::GlChange;
using wire::ObjectKind;

constexpr int most_levels = 18;
constexpr int cube_faces = 6;

/// No GPU has room for more, so the app was only trying how much there is.
bool is_possible(const wire::GlObject& note) {
  constexpr double most_bytes = 0x1p40;
  const double texels = 1.0 * note.width * note.height * note.depth * std::max(note.samples, 1);
  return std::min({note.width, note.height, note.depth, note.samples, note.level}) >= 0 && note.level <= most_levels &&
         std::max({note.width, note.height, note.depth}) <= 1 << (most_levels - 1) && note.bytes >= 0 &&
         std::max(texels, static_cast<double>(note.bytes)) <= most_bytes;
}

const char* buffer_kind(GLenum target) {
  if (target == GL_ARRAY_BUFFER) return "vertex";
  if (target == GL_ELEMENT_ARRAY_BUFFER) return "index";
  if (target == GL_UNIFORM_BUFFER) return "uniform";
  if (target == GL_SHADER_STORAGE_BUFFER) return "storage";
  return target == GL_PIXEL_PACK_BUFFER || target == GL_PIXEL_UNPACK_BUFFER ? "transfer" : "other";
}

}  // namespace

void GlStorage::set(int face, int level, Image image) {
  const auto blocks = [](std::int64_t length, std::int64_t side) { return (length + side - 1) / side; };
  if (image.bytes == 0)
    image.bytes = blocks(image.width, image.block.width) * blocks(image.height, image.block.height) * image.depth *
                  image.samples * image.block.bytes;
  images_.insert_or_assign({face, level}, image);
}

void GlStorage::add_mipmaps(int face, int level, int levels) {
  const auto halve = [](std::int64_t& length) {
    return std::exchange(length, std::max<std::int64_t>(length / 2, 1)) > 1;
  };
  Image image = images_.at({face, level});
  if (std::exchange(image.bytes, 0) == 0) return;
  while (++level < levels) {
    // Layers do not shrink.
    const bool shrinks[] = {halve(image.width), target_ != GL_TEXTURE_1D_ARRAY && halve(image.height),
                            target_ == GL_TEXTURE_3D && halve(image.depth)};
    if (std::ranges::count(shrinks, true) == 0) return;
    set(face, level, image);
  }
}

bool GlStorage::apply(const wire::GlObject& note) {
  if (is_immutable_ || !is_possible(note)) return true;
  const GLenum face = note.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X;
  if (note.target != 0) target_ = face < cube_faces ? GL_TEXTURE_CUBE_MAP : note.target;
  if (note.change == GlChange::created) return true;
  if (note.kind == ObjectKind::buffer) return set(0, 0, {{note.bytes}, 1, 1, 1, 1}), true;
  // A call that takes a name does not say what the texture was first bound as.
  if (target_ == 0) target_ = note.depth > 1 ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D;

  const int faces = target_ == GL_TEXTURE_CUBE_MAP ? cube_faces : 1;
  if (note.change == GlChange::mipmaps) {
    for (int each = 0; each < faces; ++each) {
      const auto base = images_.lower_bound({each, 0});
      if (base != images_.end() && base->first.first == each) add_mipmaps(each, base->first.second, most_levels);
    }
    return true;
  }
  const std::optional<TexelBlock> block = block_of(note.format, note.pixel_type);
  const Image image{block.value_or(TexelBlock{4}), note.width, note.height, note.depth,
                    std::max(note.samples, 1),     note.bytes};
  if (note.change == GlChange::image) {
    set(face < cube_faces ? static_cast<int>(face) : 0, note.level, image);
  } else {
    images_.clear();
    is_immutable_ = note.kind == ObjectKind::texture;
    for (int each = 0; each < faces; ++each) set(each, 0, image), add_mipmaps(each, 0, note.level);
  }
  return block || note.bytes != 0;
}

const char* GlStorage::texture_kind() const {
  if (target_ == GL_TEXTURE_2D_MULTISAMPLE || target_ == GL_TEXTURE_2D_MULTISAMPLE_ARRAY) return "multisample";
  if (target_ == GL_TEXTURE_CUBE_MAP || target_ == GL_TEXTURE_CUBE_MAP_ARRAY) return "cube map";
  if (target_ == GL_TEXTURE_1D_ARRAY || target_ == GL_TEXTURE_2D_ARRAY) return "array";
  return target_ == GL_TEXTURE_1D ? "1D" : target_ == GL_TEXTURE_3D ? "3D" : "2D";
}

std::optional<Holding> GlStorage::holding(ObjectKind kind) const {
  if (images_.empty()) return std::nullopt;
  std::int64_t bytes = 0;
  for (const auto& [place, image] : images_) bytes += image.bytes;
  const auto held = [&](const char* category, const char* its_kind) {
    return Holding{category, memory_source::estimated, bytes, true, its_kind, label};
  };
  if (kind == ObjectKind::texture) return held("Textures", texture_kind());
  if (kind == ObjectKind::buffer) return held("Buffers", buffer_kind(target_));
  return held("Renderbuffers", images_.begin()->second.block.is_depth_or_stencil ? "depth and stencil" : "colour");
}

}  // namespace frametap::inline memory
