#include "recorder/gl/driver.h"

#include <GL/gl.h>
#include <GL/glext.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>

#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/modules.h"
#include "wire/devices.h"

namespace frametap::recorder {
namespace {

using GetString = const char*(unsigned);

/// In the terms of Mesa's vblank_mode.
enum class Sync : char { never = '0', off_by_default = '1', on_by_default = '2', always = '3' };
constinit std::atomic<Sync> sync_mode{Sync::on_by_default};

Sync read_sync_mode(const char* version) {
  const auto first_of = [](const char* name) {
    const char* value = find_variable(environ, name);
    return value != nullptr ? value[0] : '\0';
  };
  if (find_text(version, "NVIDIA") != nullptr && first_of("__GL_SYNC_TO_VBLANK") == '0') return Sync::off_by_default;
  const char mode = find_text(version, "Mesa") != nullptr ? first_of("vblank_mode") : '\0';
  return mode >= '0' && mode <= '3' ? static_cast<Sync>(mode) : Sync::on_by_default;
}

class Examination {
 public:
  Examination(const DriverLookup& lookup, TimerDriver& timer) : lookup_(lookup), context_(lookup), timer_(timer) {}

  /// Returns why the context cannot be timed, or null.
  const char* find_timer() {
    if (context_.version < (context_.is_es ? 20 : 10) || !lookup_.find(timer_.get_integer, "glGetIntegerv"))
      return "has no timer queries";
    void (*get_query)(unsigned, unsigned, int*) = nullptr;
    if (context_.is_es) {
      if (!context_.has_extension("GL_EXT_disjoint_timer_query") || !find_es_functions() ||
          !lookup_.find(get_query, "glGetQueryivEXT")) {
        return "lacks GL_EXT_disjoint_timer_query";
      }
    } else if (context_.version < 33 && !context_.has_extension("GL_ARB_timer_query")) {
      return "lacks GL_ARB_timer_query";
    } else if (!find_desktop_functions() || !lookup_.find(get_query, "glGetQueryiv")) {
      return "lacks some of the functions of its version";
    }
    // A context has fences if it has glGetInteger64v.
    if (timer_.is_llvmpipe && recording.settings.opengl_timing == wire::GpuTiming::shaders &&
        timer_.get_integer64 != nullptr && lookup_.find(timer_.delete_sync, "glDeleteSync"))
      lookup_.find(timer_.fence_sync, "glFenceSync");
    int bits = 0;
    get_query(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    timer_.bits = static_cast<unsigned>(bits);
    return bits > 0 ? nullptr : "has a timestamp counter of 0 bits";
  }

 private:
  bool find_es_functions() {
    timer_.has_disjoint_flag = true;
    if (context_.version >= 30) lookup_.find(timer_.get_integer64, "glGetInteger64v");
    return lookup_.find(timer_.gen_queries, "glGenQueriesEXT") &&
           lookup_.find(timer_.delete_queries, "glDeleteQueriesEXT") &&
           lookup_.find(timer_.query_counter, "glQueryCounterEXT") &&
           lookup_.find(timer_.get_query_uint, "glGetQueryObjectuivEXT") &&
           lookup_.find(timer_.get_query_uint64, "glGetQueryObjectui64vEXT");
  }

  bool find_desktop_functions() {
    if (context_.version >= 32 || context_.has_extension("GL_ARB_sync"))
      lookup_.find(timer_.get_integer64, "glGetInteger64v");
    const bool has_query_buffers = context_.version >= 44 || context_.has_extension("GL_ARB_query_buffer_object") ||
                                   context_.has_extension("GL_AMD_query_buffer_object");
    if (has_query_buffers &&
        !(lookup_.find(timer_.bind_buffer, "glBindBuffer") && lookup_.find(timer_.is_buffer, "glIsBuffer"))) {
      return false;
    }
    return lookup_.find(timer_.gen_queries, "glGenQueries") && lookup_.find(timer_.delete_queries, "glDeleteQueries") &&
           lookup_.find(timer_.query_counter, "glQueryCounter") &&
           lookup_.find(timer_.get_query_uint, "glGetQueryObjectuiv") &&
           lookup_.find(timer_.get_query_uint64, "glGetQueryObjectui64v");
  }

  const DriverLookup& lookup_;
  Features context_;
  TimerDriver& timer_;
};

}  // namespace

DriverLookup::DriverLookup(wire::FunctionId function, const void* target)
    : target_(target),
      lookup_(reinterpret_cast<void* (*)(const char*)>(
          module_with_code_at(target).definition(is_egl(function) ? "eglGetProcAddress" : "glXGetProcAddressARB"))) {}

void* DriverLookup::address_of(const char* name) const {
  void* found = lookup_ != nullptr ? lookup_(name) : nullptr;
  // Before EGL 1.5, only extensions can be looked up.
  return found != nullptr ? found : module_with_code_at(target_).definition(name);
}

Features::Features(const DriverLookup& lookup) {
  const char* text = lookup.find(get_string_, "glGetString") ? get_string_(GL_VERSION) : nullptr;
  if (text == nullptr) return;
  is_es = after_prefix(text, "OpenGL ES") != nullptr;
  // GLES 1 has its profile's name before the number.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  while (is_es && *text != '\0' && !is_digit(*text)) ++text;
  if (is_digit(text[0]) && text[1] == '.' && is_digit(text[2])) version = (text[0] - '0') * 10 + text[2] - '0';
  void (*get_integer)(unsigned, int*) = nullptr;
  if (!is_es && version >= 30 && lookup.find(get_indexed_, "glGetStringi") && lookup.find(get_integer, "glGetIntegerv"))
    get_integer(GL_NUM_EXTENSIONS, &extension_count_);
}

template <class Accept>
bool Features::in_any_list(Accept accept) const {
  // A core profile has no list in one string, and older versions have no other.
  if (is_es || version < 30) return version != 0 && accept(get_string_(GL_EXTENSIONS));
  for (int index = 0; index < extension_count_; ++index) {
    if (accept(get_indexed_(GL_EXTENSIONS, static_cast<unsigned>(index)))) return true;
  }
  return false;
}

bool Features::has_extension(const char* name) const {
  return in_any_list([name](const char* list) { return has_word(list, name); });
}

bool Features::has_extension_like(const char* part) const {
  return in_any_list([part](const char* list) { return list != nullptr && find_text(list, part) != nullptr; });
}

std::int64_t swap_interval_in_force(std::optional<std::int64_t> asked) {
  const Sync mode = sync_mode;
  if (mode == Sync::never) return 0;
  return std::max<std::int64_t>(asked.value_or(mode == Sync::off_by_default ? 0 : 1), mode == Sync::always ? 1 : 0);
}

bool examine_context(const DriverLookup& lookup, TimerDriver* timer) {
  GetString* get_string = nullptr;
  const char* renderer = lookup.find(get_string, "glGetString") ? get_string(GL_RENDERER) : nullptr;
  const char* version = renderer != nullptr ? get_string(GL_VERSION) : nullptr;
  if (version != nullptr) store_text(wire::Topic::device, {renderer, version});
  if (version != nullptr) sync_mode = read_sync_mode(version);
  if (timer == nullptr) return false;

  const char* obstacle = "does not answer";
  if (version != nullptr) {
    timer->is_llvmpipe = after_prefix(renderer, "llvmpipe") != nullptr;
    for (const char* name : wire::tiling_gpus)
      timer->is_tiling = timer->is_tiling || find_text(renderer, name) != nullptr;
    timer->is_mesa = find_text(version, "Mesa") != nullptr;
    const bool is_freedreno =
        timer->is_mesa && (after_prefix(renderer, "FD") != nullptr || after_prefix(renderer, "Adreno") != nullptr);
    timer->is_software = find_text(renderer, "llvmpipe") != nullptr || find_text(renderer, "softpipe") != nullptr;
    timer->stamps_each_tile = timer->is_llvmpipe || is_freedreno;
    timer->may_queue_presents = find_text(version, "NVIDIA") != nullptr;
    timer->waits_when_asked =
        find_text(renderer, "Panfrost") != nullptr || after_prefix(renderer, "Apple M") != nullptr;
    obstacle = Examination(lookup, *timer).find_timer();
  }
  if (obstacle != nullptr) store_text(wire::Topic::no_gpu_timer, {obstacle});
  return obstacle == nullptr;
}

}  // namespace frametap::recorder
