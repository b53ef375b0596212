#include "recorder/gl/object_hooks.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include <atomic>
#include <iterator>

#include "recorder/core/memory.h"
#include "recorder/core/own_work.h"
#include "recorder/core/thread_marks.h"
#include "recorder/gl/batches.h"
#include "recorder/gl/memory_hooks.h"
#include "recorder/gpu/code_hash.h"

namespace frametap::recorder {
namespace {

using wire::ObjectKind;
using Change = wire::ObjectChange::Change;

/// What a function does, and the places of its arguments, or -1. codegen/gl_objects.py fills these in.
struct ObjectCall {
  enum class Use : std::uint8_t {
    none,
    shader_source,
    shader_binary,
    compile,
    attach_shader,
    detach_shader,
    link,
    program_binary,
    create_from_source,
    ask_status,
    delete_program,
    use_program,
    bind_pipeline,
    use_stages,
    delete_pipelines,
    label,
    fill_texture,
    fill_buffer,
    map_buffer,
    // These four matter only with --gpu shaders.
    bind_framebuffer,
    attach_texture,
    attach_renderbuffer,
    delete_framebuffers,
    // These are kinds of GPU work.
    dispatch,
    fill_framebuffer,
  } use;
  std::int8_t name, target, framebuffer, attachment, level, width, height, depth, format, type, size, data, access;
};
using Use = ObjectCall::Use;

#include "object_calls.inc"
static_assert(std::size(object_calls) < UINT8_MAX);

const ObjectCall& object_call_of(wire::FunctionId function) {
  static constexpr ObjectCall none{};
  const std::uint8_t number = wire::function(function).object_call;
  return number != 0 ? object_calls[number - 1] : none;
}

/// Of the whole process, since contexts share their lists.
constinit std::atomic<bool> lists_choose_programs{false};

bool is_slow(wire::Ticks start, wire::Ticks end) { return end - start >= ticks_in(long_call_ns); }

/// One call in one context. A driver may refuse a call without looking at its pointers, so each is checked first.
class ObjectHook {
 public:
  ObjectHook(const HookedCall& call, Context& context, wire::Ticks start, wire::Ticks end)
      : call_(call), places_(object_call_of(call.id)), context_(context), start_(start), end_(end) {}

  void run(std::uint32_t result) const {
    const std::uint32_t first = call_.unsigned_at(0);
    switch (places_.use) {
      case Use::shader_source:
        return set_code(first, hash_of_source(call_.arguments[3]));
      case Use::shader_binary:
        return for_each_name([hash = hash_of_binary(3), this](std::uint32_t name) { set_code(name, hash); });
      case Use::attach_shader:
      case Use::detach_shader:
        return attach(ObjectKind::program, first, call_.unsigned_at(1), ObjectKind::program,
                      places_.use == Use::attach_shader ? call_.unsigned_at(1) : 0);
      case Use::link:
        tell(ObjectKind::program, first, Change::linked);
        return tell_of_use(first);
      case Use::program_binary:
        set_code(first, hash_of_binary(2));
        return tell_of_use(first);
      case Use::create_from_source:
        set_code(result, hash_of_source(0));
        return tell_of_use(result);
      case Use::compile:
      case Use::ask_status:
        return tell_of_use(first);
      case Use::delete_program:
        return tell(ObjectKind::program, first, Change::deleted);
      case Use::use_stages:
        return use_stages(first);
      case Use::delete_pipelines:
      case Use::delete_framebuffers:
        return for_each_name([this](std::uint32_t name) { delete_container(name); });
      case Use::label:
        return label();
      case Use::fill_texture:
      case Use::fill_buffer:
        return tell_of_upload();
      default:
        return attach_image();
    }
  }

 private:
  void tell(ObjectKind kind, std::uint32_t name, Change change, std::uint64_t other = 0) const {
    // Another thread may be given the name as soon as it is free.
    store_note(change == Change::deleted ? start_ : end_,
               wire::ObjectChange{context_.handle, kind, change, ObjectKind::none, 0, 0, name, other});
    context_.drawing_has_changed =
        context_.drawing_has_changed || (change != Change::deleted && name == context_.program);
  }

  void set_code(std::uint32_t name, std::uint64_t hash) const { tell(ObjectKind::program, name, Change::code, hash); }

  void attach(ObjectKind kind, std::uint32_t name, std::uint32_t slot, ObjectKind other_kind,
              std::uint32_t other) const {
    const auto level = static_cast<std::uint8_t>(call_.unsigned_at(places_.level));
    store_note(end_, wire::ObjectChange{context_.handle, kind, Change::attached, other_kind, level, slot, name, other});
    if (kind != ObjectKind::program) context_.drawing_has_changed = true;
  }

  void tell_of_use(std::uint32_t program) const {
    store_note(now(), wire::ObjectUse{context_.handle, program, start_, end_, call_.id, ObjectKind::program});
  }

  /// The first argument is their number, and the second points to them.
  template <class Visit>
  void for_each_name(Visit visit) const {
    const std::int32_t count = call_.integer_at(0);
    if (count <= 0 || !are_readable(call_.arguments[1], count * sizeof(GLuint))) return;
    for (std::int32_t i = 0; i < count; ++i) visit(reinterpret_cast<const GLuint*>(call_.arguments[1])[i]);
  }

  [[nodiscard]] std::uint64_t hash_of_source(Word lengths) const {
    const std::int32_t count = call_.integer_at(1);
    if (count <= 0 || !are_readable(call_.arguments[2], count * sizeof(Word)) ||
        (lengths != 0 && !are_readable(lengths, count * sizeof(GLint))))
      return 0;
    CodeHash hash;
    for (std::int32_t i = 0; i < count; ++i) {
      const Word text = reinterpret_cast<const Word*>(call_.arguments[2])[i];
      if (are_readable(text, 1))
        hash.add_text(reinterpret_cast<const char*>(text),
                      lengths != 0 ? reinterpret_cast<const GLint*>(lengths)[i] : -1);
    }
    return hash.value();
  }

  /// Its length is the next argument.
  [[nodiscard]] std::uint64_t hash_of_binary(int place) const {
    const std::int32_t length = call_.integer_at(place + 1);
    if (length <= 0 || !are_readable(call_.arguments[place], length)) return 0;
    CodeHash hash;
    hash.add_binary(reinterpret_cast<const void*>(call_.arguments[place]), length);
    return hash.value();
  }

  void use_stages(std::uint32_t pipeline) const {
    for (std::uint32_t stage = 0; stage < 8; ++stage) {
      if ((call_.unsigned_at(1) >> stage & 1) != 0)
        attach(ObjectKind::program_pipeline, pipeline, stage, ObjectKind::program, call_.unsigned_at(2));
    }
  }

  void delete_container(std::uint32_t name) const {
    const bool is_pipeline = places_.use == Use::delete_pipelines;
    if (name != 0) tell(is_pipeline ? ObjectKind::program_pipeline : ObjectKind::framebuffer, name, Change::deleted);
    if (is_pipeline && context_.program_pipeline == name) context_.program_pipeline = 0;
    if (!is_pipeline && context_.draw_framebuffer == name) context_.draw_framebuffer = 0;
    if (!is_pipeline && context_.read_framebuffer == name) context_.read_framebuffer = 0;
  }

  void label() const {
    const GLenum type = call_.unsigned_at(0);
    if (type == GL_PROGRAM || type == GL_PROGRAM_OBJECT_EXT) tell_of_label(call_, ObjectKind::program);
    if (type == GL_PROGRAM_PIPELINE || type == GL_PROGRAM_PIPELINE_OBJECT_EXT)
      tell_of_label(call_, ObjectKind::program_pipeline);
    if (type == GL_FRAMEBUFFER) tell_of_label(call_, ObjectKind::framebuffer);
  }

  void attach_image() const {
    const std::uint32_t framebuffer = places_.framebuffer >= 0 ? call_.unsigned_at(places_.framebuffer)
                                      : call_.unsigned_at(places_.target) == GL_READ_FRAMEBUFFER
                                          ? context_.read_framebuffer
                                          : context_.draw_framebuffer;
    const auto attach_at = [&](std::uint32_t slot) {
      attach(ObjectKind::framebuffer, framebuffer, slot,
             places_.use == Use::attach_texture ? ObjectKind::texture : ObjectKind::renderbuffer,
             call_.unsigned_at(places_.name));
    };
    const GLenum place = call_.unsigned_at(places_.attachment);
    if (place - GL_COLOR_ATTACHMENT0 < 32) attach_at(place - GL_COLOR_ATTACHMENT0);
    if (place == GL_DEPTH_ATTACHMENT || place == GL_DEPTH_STENCIL_ATTACHMENT) attach_at(wire::ObjectChange::depth_slot);
    if (place == GL_STENCIL_ATTACHMENT || place == GL_DEPTH_STENCIL_ATTACHMENT)
      attach_at(wire::ObjectChange::stencil_slot);
  }

  void tell_of_upload() const {
    const bool is_buffer = places_.use == Use::fill_buffer;
    const ObjectKind kind = is_buffer ? ObjectKind::buffer : ObjectKind::texture;
    // The glMultiTex functions name a texture unit before the target.
    const std::optional<std::uint32_t> name = places_.name >= 0     ? call_.unsigned_at(places_.name)
                                              : places_.target == 0 ? bound_to(context_, call_.unsigned_at(0), kind)
                                                                    : std::nullopt;
    store_note(now(), wire::ObjectUse{.owner = context_.handle,
                                      .handle = name.value_or(0),
                                      .start = start_,
                                      .end = end_,
                                      .function = call_.id,
                                      .kind = kind,
                                      .is_unnamed = static_cast<std::uint8_t>(name ? 0 : 1),
                                      .bytes = is_buffer ? static_cast<std::int64_t>(call_.arguments[places_.size])
                                                         : call_.integer_at(places_.size, -1),
                                      .width = call_.integer_at(places_.width),
                                      .height = call_.integer_at(places_.height, 1),
                                      .depth = call_.integer_at(places_.depth, 1),
                                      .format = static_cast<std::uint16_t>(call_.unsigned_at(places_.format)),
                                      .pixel_type = static_cast<std::uint16_t>(call_.unsigned_at(places_.type))});
  }

  const HookedCall& call_;
  const ObjectCall& places_;
  Context& context_;
  wire::Ticks start_, end_;
};

/// A call with no data only allocates. A mapping counts if the driver has to take all of it as written.
void count_upload(const HookedCall& call, wire::Ticks time) {
  const ObjectCall& places = object_call_of(call.id);
  constexpr std::uint32_t how_written = GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT | GL_MAP_PERSISTENT_BIT;
  if (places.use == Use::map_buffer
          ? (call.integer_at(places.access, GL_MAP_WRITE_BIT) & how_written) != GL_MAP_WRITE_BIT
          : places.data < 0 || call.arguments[places.data] == 0)
    return;
  if (places.use != Use::fill_texture)
    return store_note(time, wire::Upload{static_cast<std::int64_t>(call.arguments[places.size])});
  if (places.size >= 0) return store_note(time, wire::Upload{call.integer_at(places.size)});
  const std::uint64_t pixels = std::uint64_t{call.unsigned_at(places.width)} *
                               static_cast<std::uint32_t>(call.integer_at(places.height, 1)) *
                               static_cast<std::uint32_t>(call.integer_at(places.depth, 1));
  store_note(time, wire::Upload{static_cast<std::int64_t>(pixels), call.unsigned_at(places.format),
                                call.unsigned_at(places.type)});
}

void choose_shader(const Context& context, wire::Drawing& drawing) {
  const bool has_pipeline = context.program == 0 && context.program_pipeline != 0;
  drawing.shader_kind = has_pipeline ? ObjectKind::program_pipeline : ObjectKind::program;
  drawing.shader = has_pipeline ? context.program_pipeline : context.program;
}

}  // namespace

bool is_about_objects(wire::FunctionId function) {
  const Use use = object_call_of(function).use;
  return use != Use::none && use < (times_shaders() ? Use::dispatch : Use::bind_framebuffer);
}

void objects_after_call(const HookedCall& call, Word result, wire::Ticks start, wire::Ticks end) {
  Context* context = current_context;
  if (context == nullptr || context->is_in_primitive) return;
  const Use use = object_call_of(call.id).use;
  if (use >= Use::fill_texture && use <= Use::map_buffer) count_upload(call, end);
  if (use == Use::map_buffer) return;
  if (use == Use::use_program) {
    if (context->list != Context::List::none) lists_choose_programs = true;
    if (context->list != Context::List::compiling) context->program = call.unsigned_at(0);
  } else if (use == Use::bind_pipeline) {
    context->program_pipeline = call.unsigned_at(0);
  } else if (use == Use::bind_framebuffer) {
    if (call.unsigned_at(0) != GL_READ_FRAMEBUFFER) context->draw_framebuffer = call.unsigned_at(1);
    if (call.unsigned_at(0) != GL_DRAW_FRAMEBUFFER) context->read_framebuffer = call.unsigned_at(1);
  } else if (is_slow(start, end) || (use != Use::ask_status && use != Use::fill_texture && use != Use::fill_buffer)) {
    const OwnWork work;
    ObjectHook(call, *context, start, end).run(static_cast<std::uint32_t>(result));
  }
}

void tell_if_slow_draw(wire::FunctionId function, wire::Ticks start, wire::Ticks end) {
  const HookedCall call{function};
  const Context* context = current_context;
  if ((!call.has(wire::trait::draw) && object_call_of(function).use != Use::dispatch) || context == nullptr ||
      !is_slow(start, end) || !recording_is_on() || (call.hook() == wire::Hook::call_list && lists_choose_programs))
    return;
  wire::Drawing drawing;
  choose_shader(*context, drawing);
  if (drawing.shader != 0)
    store_note(end, wire::ObjectUse{context->handle, drawing.shader, start, end, function, drawing.shader_kind});
}

wire::Drawing drawing_of(const HookedCall& call, const Context& context) {
  using wire::Hook;
  const ObjectCall& places = object_call_of(call.id);
  const Hook hook = call.hook();
  const bool draws = call.has(wire::trait::draw) || hook == Hook::begin || hook == Hook::new_list;
  wire::Drawing drawing;
  if (draws || places.use == Use::dispatch) choose_shader(context, drawing);
  if (hook == Hook::call_list && lists_choose_programs) drawing = {.shader_kind = ObjectKind::program, .is_of_list = 1};
  if (draws || hook == Hook::clear || hook == Hook::blit || places.use == Use::fill_framebuffer) {
    drawing.target_kind = ObjectKind::framebuffer;
    drawing.target =
        places.use == Use::fill_framebuffer ? call.unsigned_at(places.framebuffer) : context.draw_framebuffer;
  }
  return drawing;
}

}  // namespace frametap::recorder
