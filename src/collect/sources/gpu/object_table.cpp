#include "collect/sources/gpu/object_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "base/text.h"
#include "memory/gl_formats.h"
#include "memory/vulkan_formats.h"

namespace frametap::inline collect {
namespace {

using wire::ObjectKind;

/// The finalizer of SplitMix64. It lets every bit of a hash reach the digits that are shown.
std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

std::string format_name(ObjectKind kind, std::uint32_t format) {
  return wire::is_vulkan(kind) ? vulkan_format_name(format) : gl_format_name(format);
}

std::optional<std::int64_t> bytes_of_upload(const wire::ObjectUse& note) {
  const std::optional<std::int64_t> each = bytes_of_pixel(note.format, note.pixel_type);
  const double bytes = note.bytes >= 0 ? static_cast<double>(note.bytes)
                                       : static_cast<double>(each.value_or(0)) * note.width * note.height * note.depth;
  return bytes > 0 && bytes < 0x1p48 ? std::optional(static_cast<std::int64_t>(bytes)) : std::nullopt;
}

}  // namespace

NameId ShaderNames::name(std::vector<NameId>& names, const std::string& text) {
  // Past this, equal texts share a name, which then cannot be improved.
  constexpr std::size_t most_names = 50'000;
  if (!names.empty()) return names.front();
  if (count_ == most_names) return builder_.object_name("shader " + text);
  ++count_;
  return names.emplace_back(builder_.define({without_secrets("shader " + text), category::text, {}}));
}

void ShaderNames::rename(const std::vector<NameId>& names, const std::string& text) {
  for (const NameId name : names) builder_.redefine(name, {without_secrets("shader " + text), category::text, {}});
}

ObjectTable::Key ObjectTable::key_of(ObjectKind kind, std::uint64_t handle, std::uint64_t owner) {
  return {kind, handle, kind == ObjectKind::framebuffer || kind == ObjectKind::program_pipeline ? owner : 0};
}

const ObjectTable::Object& ObjectTable::find(const Key& key) const {
  static const Object unknown;
  const auto found = objects_.find(key);
  return found != objects_.end() ? found->second : unknown;
}

ObjectTable::Object& ObjectTable::change(const Key& key) {
  described_.clear();
  Object& object = objects_[key];
  if (object.is_deleted) object = {};
  return object;
}

void ObjectTable::erase(const Key& key) {
  constexpr std::size_t most_kept = 4096;
  const auto found = objects_.find(key);
  if (found == objects_.end()) return;
  // Nothing can hold on to a buffer that matters here, and a new one with its name brings no note.
  if (key.kind == ObjectKind::buffer) return void(objects_.erase(found));
  found->second.is_deleted = true;
  deleted_.push_back(key);
  if (deleted_.size() <= most_kept) return;
  if (find(deleted_.front()).is_deleted) objects_.erase(deleted_.front());
  deleted_.pop_front();
}

/// The time that went on compiling a stage counts for the first program that is linked with it.
void ObjectTable::link(const Key& key, std::uint64_t other_code, ShaderNames& names) {
  Object& program = change(key);
  program.hash = other_code;
  program.names.clear();
  for (const auto& [slot, part] : program.parts) {
    const auto stage = objects_.find(part.key);
    if (stage == objects_.end() || part.key == key) continue;
    // A sum, since the order in which stages are attached makes no difference.
    program.hash += scrambled(stage->second.hash);
    std::ranges::copy(std::exchange(stage->second.names, {}), std::back_inserter(program.names));
  }
  names.rename(program.names, name_of_code(key));
}

void ObjectTable::apply(const wire::ObjectChange& note, ShaderNames& names) {
  using Change = wire::ObjectChange::Change;
  const Key key = key_of(note.kind, note.handle, note.owner);
  if (note.change == Change::deleted) erase(key);
  if (note.change == Change::linked) link(key, note.other, names);
  if (note.change == Change::code) {
    Object& object = change(key);
    object.hash = note.other;
    object.names.clear();
  }
  if (note.change == Change::attached) {
    std::map<std::uint32_t, Part>& parts = change(key).parts;
    parts.erase(note.slot);
    if (note.other != 0) parts[note.slot] = {key_of(note.other_kind, note.other, note.owner), note.level};
  }
}

void ObjectTable::apply(const wire::ObjectLabel& note, ShaderNames& names) {
  const Key key = key_of(note.kind, note.handle, note.owner);
  Object& object = change(key);
  object.label = base::text_of(note.text);
  names.rename(object.names, name_of_code(key));
}

void ObjectTable::apply(const wire::GlObject& note) {
  const Key key = key_of(note.kind, note.name, note.context);
  if (note.change == wire::GlChange::deleted) return erase(key);
  if (note.change == wire::GlChange::storage || (note.change == wire::GlChange::image && note.level == 0))
    change(key).image = {note.width, note.height, note.samples, note.format};
}

void ObjectTable::apply(const wire::VulkanImage& note) {
  const bool is_swapchain = note.is_swapchain != 0;
  change(key_of(is_swapchain ? ObjectKind::vulkan_swapchain : ObjectKind::vulkan_image, note.handle, 0)) = {
      .image = {note.width, note.height, note.samples, note.format, is_swapchain ? 0 : ++image_count_}};
}

std::string ObjectTable::name_of_code(const Key& key) const {
  const Object& object = find(key);
  if (!object.label.empty()) return object.label;
  if (object.hash != 0) return fmt::format("{:08x}", scrambled(object.hash) >> 32);
  if (wire::is_vulkan(key.kind)) return "(unknown)";
  return key.handle != 0 ? fmt::format("#{}", key.handle) : "(fixed function)";
}

std::string ObjectTable::name_of_shader(const Key& key) const {
  const Object& object = find(key);
  if (key.kind != ObjectKind::program_pipeline || !object.label.empty() || object.parts.empty())
    return name_of_code(key);
  std::vector<std::string> programs;
  for (const auto& [slot, part] : object.parts) {
    if (std::string name = name_of_code(part.key); std::ranges::count(programs, name) == 0) programs.push_back(name);
  }
  return join(programs, " + ");
}

CallObject ObjectTable::describe(const wire::ObjectUse& note, ShaderNames& names, CaptureBuilder& builder) {
  const Key key = key_of(note.kind, note.handle, note.owner);
  if (note.kind == ObjectKind::program_pipeline)
    return {{}, CallObject::Kind::shader, builder.object_name("shader " + name_of_shader(key))};
  if (note.kind != ObjectKind::texture && note.kind != ObjectKind::buffer)
    return {{}, CallObject::Kind::shader, names.name(objects_[key].names, name_of_code(key))};

  const bool is_texture = note.kind == ObjectKind::texture;
  std::string text = is_texture ? "texture" : "buffer";
  if (note.is_unnamed != 0) {
    text = "a " + text;
  } else {
    const Object& object = find(key);
    text += " " + (object.label.empty() || object.is_deleted ? std::to_string(note.handle) : object.label);
    if (const Image& image = object.image; image.width > 0 && !object.is_deleted)
      text += fmt::format(" ({} x {} {})", image.width, image.height, gl_format_name(image.format));
  }
  return {{},
          is_texture ? CallObject::Kind::texture : CallObject::Kind::buffer,
          builder.object_name(text),
          bytes_of_upload(note)};
}

/// A Vulkan view leads to an image, and a swapchain's image to its swapchain.
ObjectTable::Attachment ObjectTable::follow(Part part) const {
  constexpr int most_links = 2;
  std::string label;
  for (int links = 0; links < most_links && !find(part.key).parts.empty(); ++links) {
    const Object& object = find(part.key);
    if (!object.label.empty()) label = object.label;
    const Part& next = object.parts.begin()->second;
    part = {next.key, part.level + next.level};
  }
  const Object& object = find(part.key);
  Image image = object.image;
  for (std::int64_t* side : {&image.width, &image.height})
    *side = *side > 0 ? std::max<std::int64_t>(*side >> std::min(part.level, 31), 1) : 0;
  return {part.key.kind, image, object.label.empty() ? label : object.label};
}

void ObjectTable::describe_target(const wire::DrawsBegun& note, CaptureBuilder& builder, GpuDraws& row) const {
  const wire::Drawing& drawing = note.drawing;
  const Key key = key_of(drawing.target_kind, drawing.target, note.owner);
  std::vector<Part> parts;
  std::string name;
  if (key.kind == ObjectKind::vulkan_view) {
    for (const std::uint64_t view : {drawing.target, drawing.second_target}) {
      if (view != 0) parts.push_back({key_of(key.kind, view, note.owner)});
    }
  } else {
    for (const auto& [slot, part] : find(key).parts) parts.push_back(part);
    name = find(key).label;
  }

  std::vector<Attachment> attachments;
  std::vector<std::string> formats;
  std::int64_t samples = 1;
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    // One image is often attached both for depth and for stencil.
    if (std::ranges::count(parts.begin(), part, part->key, &Part::key) > 0) continue;
    const Attachment& its = attachments.emplace_back(follow(*part));
    if (its.image.width > 0) formats.push_back(format_name(its.kind, its.image.format));
    samples = std::max(samples, its.image.samples);
  }
  const Attachment first = attachments.empty() ? Attachment{} : attachments.front();
  // A swapchain's images take turns, and often have a label each.
  if (std::ranges::count(attachments, ObjectKind::vulkan_swapchain, &Attachment::kind) > 0) name = "swapchain";
  if (name.empty()) name = first.label;
  if (name.empty() && key.kind == ObjectKind::framebuffer)
    name = key.handle == 0 ? "default framebuffer" : fmt::format("framebuffer {}", key.handle);
  if (name.empty()) name = first.image.number > 0 ? fmt::format("image {}", first.image.number) : "(unknown)";

  row.target = builder.object_name(name);
  if (first.image.width == 0) return;
  row.size = builder.object_name(fmt::format("{} x {}", first.image.width, first.image.height));
  row.format = builder.object_name(join(formats, " + ") + (samples > 1 ? fmt::format(", {} samples", samples) : ""));
}

GpuDraws ObjectTable::describe(const wire::DrawsBegun& note, CaptureBuilder& builder) {
  const wire::Drawing& drawing = note.drawing;
  const Key shader = key_of(drawing.shader_kind, drawing.shader, note.owner);
  const auto [entry, is_new] = described_.try_emplace({shader, key_of(drawing.target_kind, drawing.target, note.owner),
                                                       drawing.second_target, drawing.is_of_list != 0});
  GpuDraws& row = entry->second;
  if (is_new && shader.kind != ObjectKind::none)
    row.shader = builder.object_name(drawing.is_of_list != 0 ? "(display lists)" : name_of_shader(shader));
  if (is_new && drawing.target_kind != ObjectKind::none) describe_target(note, builder, row);
  return row;
}

}  // namespace frametap::inline collect
