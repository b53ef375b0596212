#include "recorder/gl/memory_hooks.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include <algorithm>
#include <atomic>
#include <iterator>

#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"

namespace frametap::recorder {
namespace {

using wire::GlChange;
using wire::Hook;
using wire::ObjectKind;
using ContextKind = wire::ContextChange::Kind;

#include "memory_calls.inc"

/// A target, and the state that says what is bound to it. Asking a context for one that it lacks would be a GL error.
struct BindingPoint {
  GLenum target;
  GLenum state;
  int since;  ///< The version of OpenGL that has it.
  int since_es;
  const char* extension = nullptr;  ///< A part of the name of those that add it.
};
constexpr int never = 1000;

/// Proxy targets hold no memory, and are not here.
constexpr BindingPoint bindings[] = {
    {GL_ARRAY_BUFFER, GL_ARRAY_BUFFER_BINDING, 15, 11, "_vertex_buffer_object"},
    {GL_ELEMENT_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER_BINDING, 15, 11, "_vertex_buffer_object"},
    {GL_UNIFORM_BUFFER, GL_UNIFORM_BUFFER_BINDING, 31, 30, "_uniform_buffer_object"},
    {GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING, 43, 31, "_shader_storage_buffer_object"},
    {GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING, 21, 30, "_pixel_buffer_object"},
    {GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING, 21, 30, "_pixel_buffer_object"},
    {GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING, 31, 30, "_copy_buffer"},
    {GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING, 31, 30, "_copy_buffer"},
    {GL_DRAW_INDIRECT_BUFFER, GL_DRAW_INDIRECT_BUFFER_BINDING, 40, 31, "ARB_draw_indirect"},
    {GL_DISPATCH_INDIRECT_BUFFER, GL_DISPATCH_INDIRECT_BUFFER_BINDING, 43, 31, "ARB_compute_shader"},
    {GL_PARAMETER_BUFFER, GL_PARAMETER_BUFFER_BINDING, 46, never, "_indirect_parameters"},
    {GL_TRANSFORM_FEEDBACK_BUFFER, GL_TRANSFORM_FEEDBACK_BUFFER_BINDING, 30, 30, "EXT_transform_feedback"},
    {GL_ATOMIC_COUNTER_BUFFER, GL_ATOMIC_COUNTER_BUFFER_BINDING, 42, 31, "_shader_atomic_counters"},
    {GL_QUERY_BUFFER, GL_QUERY_BUFFER_BINDING, 44, never, "_query_buffer_object"},
    {GL_TEXTURE_BUFFER, GL_TEXTURE_BUFFER_BINDING, 31, 32, "_texture_buffer"},
    {GL_RENDERBUFFER, GL_RENDERBUFFER_BINDING, 30, 20, "_framebuffer_object"},
    {GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D, 11, never},
    {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, 11, 11},
    {GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D, 12, 30, "OES_texture_3D"},
    {GL_TEXTURE_1D_ARRAY, GL_TEXTURE_BINDING_1D_ARRAY, 30, never},
    {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY, 30, 30, "_texture_array"},
    {GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE, 31, never, "_texture_rectangle"},
    {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP, 13, 20, "OES_texture_cube_map"},
    {GL_TEXTURE_CUBE_MAP_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP_ARRAY, 40, 32, "_texture_cube_map_array"},
    {GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_BINDING_2D_MULTISAMPLE, 32, 31, "ARB_texture_multisample"},
    {GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY, 32, 32, "_multisample_2d_array"},
};
static_assert(std::size(bindings) <= 32);

bool is_followed() { return recording.settings.follows_storage() && recording_is_on(); }

/// Null unless the call changes the objects of a current context.
const wire::MemoryCall* memory_call_of(const HookedCall& call) {
  const std::uint32_t number = wire::function(call.id).memory_call;
  return number != 0 && is_followed() && current_context != nullptr && !current_context->is_in_primitive
             ? &memory_calls[number - 1]
             : nullptr;
}

/// A display list can bind a texture unseen.
constinit std::atomic<bool> has_display_lists{false};

void follow_bindings(const HookedCall& call, BoundObjects& bound) {
  const Hook hook = call.hook();
  if (hook == Hook::new_list) has_display_lists = true;
  if (!bound.is_followed()) return;
  if (hook == Hook::bind_object) {
    const bool is_texture = after_prefix(wire::name_of(call.id), "glBindTexture") != nullptr;
    bound.set(static_cast<GLenum>(call.arguments[0]), is_texture, call.subject32());
  }
  if (hook == Hook::bind_indexed) bound.forget_target(call.subject32());
  if (hook == Hook::bind_vertex_array) bound.forget_target(GL_ELEMENT_ARRAY_BUFFER);
  if (hook == Hook::select_texture_unit) bound.select_texture_unit(call.subject32());
  if (hook == Hook::bind_many) bound.forget_all();
}

void tell_of_names(const HookedCall& call, const wire::MemoryCall& places) {
  const auto* names = reinterpret_cast<const std::uint32_t*>(call.arguments[places.name]);
  const wire::Ticks time = now();
  for (std::int32_t i = 0; names != nullptr && i < call.integer_at(places.size); ++i) {
    if (names[i] == 0) continue;
    if (places.change == GlChange::deleted) current_context->bound.forget_name(names[i]);
    store_note(time, wire::GlObject{.context = current_context->handle,
                                    .name = names[i],
                                    .target = call.unsigned_at(places.target),
                                    .kind = places.kind,
                                    .change = places.change});
  }
}

void tell_of_memory_label(const HookedCall& call) {
  const GLenum type = call.unsigned_at(0);
  if (type == GL_BUFFER || type == GL_BUFFER_OBJECT_EXT) tell_of_label(call, ObjectKind::buffer);
  if (type == GL_TEXTURE) tell_of_label(call, ObjectKind::texture);
  if (type == GL_RENDERBUFFER) tell_of_label(call, ObjectKind::renderbuffer);
}

bool is_too_large(const HookedCall& call, const wire::MemoryCall& places, GLenum target) {
  constexpr std::int32_t always_allowed = 2048;
  const std::int32_t side =
      std::max(call.integer_at(places.width), target == GL_TEXTURE_1D_ARRAY ? 0 : call.integer_at(places.height));
  if (side <= always_allowed || current_context->get_integer == nullptr) return false;
  constexpr GLenum limits[] = {GL_MAX_TEXTURE_SIZE, GL_MAX_3D_TEXTURE_SIZE, GL_MAX_RENDERBUFFER_SIZE};
  const int limit = places.kind == ObjectKind::renderbuffer ? 2 : target == GL_TEXTURE_3D ? 1 : 0;
  int& most = current_context->largest_sides[limit];
  if (most == 0) current_context->get_integer(limits[limit], &most);
  return most > 0 && side > most;
}

void tell_of_storage(const HookedCall& call, const wire::MemoryCall& places) {
  Context& context = *current_context;
  // It has only gone into the list.
  if (places.change == GlChange::image && context.list == Context::List::compiling) return;
  const GLenum target = call.unsigned_at(places.target);
  const std::optional<std::uint32_t> name =
      places.name >= 0 ? call.unsigned_at(places.name) : bound_to(context, target, places.kind);
  if (!name || (*name == 0 && places.kind != ObjectKind::texture) || is_too_large(call, places, target)) return;
  const std::int64_t bytes = places.kind == ObjectKind::buffer ? static_cast<std::int64_t>(call.arguments[places.size])
                                                               : call.integer_at(places.size);
  store_note(now(), wire::GlObject{context.handle, bytes, *name, target, call.unsigned_at(places.format),
                                   context.is_es ? call.unsigned_at(places.type) : 0,
                                   call.integer_at(places.level, places.change == GlChange::storage ? 1 : 0),
                                   call.integer_at(places.width, 1), call.integer_at(places.height, 1),
                                   call.integer_at(places.depth, 1), call.integer_at(places.samples, 1), places.kind,
                                   places.change});
}

}  // namespace

std::optional<std::uint32_t> bound_to(Context& context, GLenum target, ObjectKind kind) {
  if (target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z)
    target = GL_TEXTURE_CUBE_MAP;
  const bool is_texture = kind == ObjectKind::texture;
  if (const auto name = context.bound.find(target, is_texture); name && !(is_texture && has_display_lists)) return name;
  for (const BindingPoint& binding : bindings) {
    if (binding.target != target || (context.has_bindings >> (&binding - bindings) & 1) == 0) continue;
    int name = 0;
    const wire::Ticks before = now();
    context.get_integer(binding.state, &name);
    // Without a timer, the app's bindings are not seen.
    if (now() - before > ticks_in(20e3) && context.timer != nullptr) context.bound.count_slow_answer();
    context.bound.set(target, is_texture, static_cast<std::uint32_t>(name));
    return name;
  }
  return std::nullopt;
}

void tell_of_label(const HookedCall& call, ObjectKind kind) {
  wire::ObjectLabel note{current_context->handle, call.unsigned_at(1), kind};
  const auto* text = reinterpret_cast<const char*>(call.arguments[3]);
  const std::int32_t length = call.integer_at(2);
  // For the older function, it is a length of 0 that stands for text with a NUL.
  const bool has_nul = length < 0 || (length == 0 && after_prefix(wire::name_of(call.id), "glLabel") != nullptr);
  for (std::size_t i = 0; text != nullptr && i + 1 < sizeof note.text &&
                          (has_nul || i < static_cast<std::size_t>(length)) && text[i] != '\0';
       ++i)
    note.text[i] = text[i];
  store_note(now(), note);
}

void examine_for_memory(Context& context, const DriverLookup& lookup) {
  if (!is_followed() || !lookup.find(context.get_integer, "glGetIntegerv")) return;
  const Features features(lookup);
  context.is_es = features.is_es;
  for (const BindingPoint& binding : bindings) {
    if (features.version >= (features.is_es ? binding.since_es : binding.since) ||
        (binding.extension != nullptr && features.has_extension_like(binding.extension)))
      context.has_bindings |= 1U << (&binding - bindings);
  }
}

void tell_of_context(ContextKind kind, Word context, Word display) {
  if (recording_is_on()) store_note(now(), wire::ContextChange{kind, context, display});
}

void memory_before_call(const HookedCall& call) {
  if (!recording_is_on()) return;
  if (call.hook() == Hook::destroy_context) {
    tell_of_kept_contexts(call.subject(), 0);
    tell_of_context(ContextKind::destroyed, call.subject());
  }
  if (call.hook() == Hook::terminate) {
    tell_of_kept_contexts(0, call.subject());
    tell_of_context(ContextKind::display_terminated, 0, call.subject());
  }
  if (const wire::MemoryCall* places = memory_call_of(call); places != nullptr && places->change == GlChange::deleted) {
    const OwnWork work;
    tell_of_names(call, *places);
  }
}

void memory_after_call(const HookedCall& call, Word result) {
  if (!recording_is_on()) return;
  if (call.hook() == Hook::create_context && result != 0)
    store_note(now(), wire::ContextChange{ContextKind::created, result, call.arguments[0], call.subject()});
  if (current_context != nullptr) follow_bindings(call, current_context->bound);
  const wire::MemoryCall* places = memory_call_of(call);
  if (places == nullptr || places->change == GlChange::deleted) return;
  const OwnWork work;
  if (places->change == GlChange::created) return tell_of_names(call, *places);
  if (places->change == GlChange::labelled) return tell_of_memory_label(call);
  tell_of_storage(call, *places);
}

}  // namespace frametap::recorder
