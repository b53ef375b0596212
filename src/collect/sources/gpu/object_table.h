// The shaders, images and framebuffers of a Vulkan device or of GL contexts that share, and what to call each.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "collect/capture_builder.h"
#include "wire/object_notes.h"

namespace frametap::inline collect {

/// The names of shaders in CallObject rows. A stage is compiled before it is linked, and a program is labelled after
/// that, so each name is defined again when a better one is known.
class ShaderNames {
 public:
  explicit ShaderNames(CaptureBuilder& builder) : builder_(builder) {}

  /// `names` are those that stand for one shader so far.
  NameId name(std::vector<NameId>& names, const std::string& text);
  void rename(const std::vector<NameId>& names, const std::string& text);

 private:
  CaptureBuilder& builder_;
  std::size_t count_ = 0;
};

class ObjectTable {
 public:
  void apply(const wire::ObjectChange& note, ShaderNames& names);
  void apply(const wire::ObjectLabel& note, ShaderNames& names);
  void apply(const wire::GlObject& note);
  void apply(const wire::VulkanImage& note);

  /// Sets the kind, the object and the bytes.
  CallObject describe(const wire::ObjectUse& note, ShaderNames& names, CaptureBuilder& builder);
  /// Sets the shader, and the target with its size and format.
  GpuDraws describe(const wire::DrawsBegun& note, CaptureBuilder& builder);

 private:
  struct Key {
    wire::ObjectKind kind;
    std::uint64_t handle;
    std::uint64_t context;  ///< 0, except for the kinds that GL contexts do not share.

    auto operator<=>(const Key&) const = default;
  };

  struct Part {
    Key key;
    int level = 0;
  };

  struct Image {
    std::int64_t width = 0, height = 0, samples = 1;  ///< The width is 0 until it has storage.
    std::uint32_t format = 0;
    std::uint64_t number = 0;  ///< Among a device's images that can be drawn into, since handles differ between runs.
  };

  struct Object {
    std::string label;
    std::map<std::uint32_t, Part> parts;  ///< By slot.
    Image image;
    std::uint64_t hash = 0;  ///< Of its code, or 0.
    std::vector<NameId> names;
    bool is_deleted = false;
  };

  /// An image that is drawn into, as one of its views shows it.
  struct Attachment {
    wire::ObjectKind kind;
    Image image;
    std::string label;
  };

  static Key key_of(wire::ObjectKind kind, std::uint64_t handle, std::uint64_t owner);
  [[nodiscard]] const Object& find(const Key& key) const;
  /// One that was deleted starts afresh.
  Object& change(const Key& key);
  void erase(const Key& key);
  void link(const Key& key, std::uint64_t other_code, ShaderNames& names);
  [[nodiscard]] std::string name_of_code(const Key& key) const;
  [[nodiscard]] std::string name_of_shader(const Key& key) const;
  [[nodiscard]] Attachment follow(Part part) const;
  void describe_target(const wire::DrawsBegun& note, CaptureBuilder& builder, GpuDraws& row) const;

  std::map<Key, Object> objects_;
  /// An object may be used after its deletion, while it is bound or attached, so the latest ones are kept.
  std::deque<Key> deleted_;
  std::uint64_t image_count_ = 0;
  /// What describe() has found since the last change, by shader and target.
  std::map<std::tuple<Key, Key, std::uint64_t, bool>, GpuDraws> described_;
};

}  // namespace frametap::inline collect
