#include "recorder/gl/driver.h"

#include <GL/gl.h>
#include <GL/glext.h>

#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/modules.h"
#include "wire/devices.h"

namespace frametap::recorder {
namespace {

using GetString = const char*(unsigned);

struct Version {
  bool is_es = false;
  int number = 0;  ///< 33 for 3.3; 0 if the text is not a version.
};

Version parse_version(const char* text) {
  const char* es = after_prefix(text, "OpenGL ES ");
  const char* digits = es != nullptr ? es : text;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (!is_digit(digits[0]) || digits[1] != '.' || !is_digit(digits[2])) return {};
  return {es != nullptr, (digits[0] - '0') * 10 + digits[2] - '0'};
}

class Examination {
 public:
  Examination(const DriverLookup& lookup, GetString* get_string, Version version, TimerDriver& timer)
      : lookup_(lookup), get_string_(get_string), version_(version), timer_(timer) {}

  /// Returns why the context cannot be timed, or null.
  const char* find_timer() {
    if (version_.number == 0 || !lookup_.find(timer_.get_integer, "glGetIntegerv")) return "has no timer queries";
    void (*get_query)(unsigned, unsigned, int*) = nullptr;
    if (version_.is_es) {
      if (!has_extension("GL_EXT_disjoint_timer_query") || !find_es_functions() ||
          !lookup_.find(get_query, "glGetQueryivEXT")) {
        return "lacks GL_EXT_disjoint_timer_query";
      }
    } else if (version_.number < 33 && !has_extension("GL_ARB_timer_query")) {
      return "lacks GL_ARB_timer_query";
    } else if (!find_desktop_functions() || !lookup_.find(get_query, "glGetQueryiv")) {
      return "lacks some of the functions of its version";
    }
    int bits = 0;
    get_query(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    timer_.bits = static_cast<unsigned>(bits);
    return bits > 0 ? nullptr : "has a timestamp counter of 0 bits";
  }

 private:
  bool has_extension(const char* name) const {
    // A core profile has no list in one string, and older versions have no other.
    if (version_.is_es || version_.number < 30) return has_word(get_string_(GL_EXTENSIONS), name);
    const char* (*get_indexed)(unsigned, unsigned) = nullptr;
    int count = 0;
    if (lookup_.find(get_indexed, "glGetStringi")) timer_.get_integer(GL_NUM_EXTENSIONS, &count);
    for (int index = 0; index < count; ++index) {
      if (has_word(get_indexed(GL_EXTENSIONS, static_cast<unsigned>(index)), name)) return true;
    }
    return false;
  }

  bool find_es_functions() {
    timer_.has_disjoint_flag = true;
    if (version_.number >= 30) lookup_.find(timer_.get_integer64, "glGetInteger64v");
    return lookup_.find(timer_.gen_queries, "glGenQueriesEXT") &&
           lookup_.find(timer_.delete_queries, "glDeleteQueriesEXT") &&
           lookup_.find(timer_.query_counter, "glQueryCounterEXT") &&
           lookup_.find(timer_.get_query_uint, "glGetQueryObjectuivEXT") &&
           lookup_.find(timer_.get_query_uint64, "glGetQueryObjectui64vEXT");
  }

  bool find_desktop_functions() {
    if (version_.number >= 32 || has_extension("GL_ARB_sync")) lookup_.find(timer_.get_integer64, "glGetInteger64v");
    const bool has_query_buffers = version_.number >= 44 || has_extension("GL_ARB_query_buffer_object") ||
                                   has_extension("GL_AMD_query_buffer_object");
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
  GetString* get_string_;
  Version version_;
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

bool examine_context(const DriverLookup& lookup, TimerDriver* timer) {
  GetString* get_string = nullptr;
  const char* renderer = lookup.find(get_string, "glGetString") ? get_string(GL_RENDERER) : nullptr;
  const char* version = renderer != nullptr ? get_string(GL_VERSION) : nullptr;
  if (version != nullptr) store_text(wire::Topic::device, {renderer, version});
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
    obstacle = Examination(lookup, get_string, parse_version(version), *timer).find_timer();
  }
  if (obstacle != nullptr) store_text(wire::Topic::no_gpu_timer, {obstacle});
  return obstacle == nullptr;
}

}  // namespace frametap::recorder
