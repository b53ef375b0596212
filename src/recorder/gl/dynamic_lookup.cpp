// Gives entry points to apps that reach graphics functions, or those of the other libraries, through dlsym.
#include <dlfcn.h>

#include <cerrno>

#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/gl/binding.h"
#include "recorder/libraries/call.h"
#include "recorder/loader/modules.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/loader/scope.h"
#include "recorder/loader/tail_jump.h"
#include "recorder/stacks/copies.h"
#include "recorder/stacks/interpreter.h"

namespace frametap::recorder {

// Every other name, and every failure, goes to the real dlsym as if the app had called it.
namespace {

constinit std::atomic<void* (*)(const char*)> osmesa_lookup{nullptr};

/// OSMesa's contexts are not followed, so its calls are recorded without GPU times.
void* look_up_in_osmesa(const char* name) {
  void* real = osmesa_lookup.load()(name);
  const int saved_errno = errno;
  void* entry = name != nullptr && is_graphics_function(name) ? entry_point_for(name, real) : real;
  errno = saved_errno;
  return entry;
}

/// Only the first OSMesa of a process is served.
void* serve_osmesa(void* real) {
  auto* function = reinterpret_cast<void* (*)(const char*)>(real);
  void* (*known)(const char*) = nullptr;
  return osmesa_lookup.compare_exchange_strong(known, function) || known == function
             ? reinterpret_cast<void*>(look_up_in_osmesa)
             : real;
}

}  // namespace

FRAMETAP_TAIL_JUMP(dlsym) {
  const auto* name = reinterpret_cast<const char*>(arguments[1]);
  // How the Vulkan loader greets a driver. If no instance follows, a report can say that the layer was passed by.
  if (name != nullptr && compare(name, "vk_icdGetInstanceProcAddr") == 0 && stream.active_call.was_left())
    store_text(wire::Topic::vulkan_seen, {wire::vulkan_use::driver});
  const bool is_osmesa = name != nullptr && compare(name, "OSMesaGetProcAddress") == 0;
  // OpenCL's loader looks up the functions of each driver.
  const bool is_of_library =
      name != nullptr && is_library_function(name) && !is_inside(wire::Library::opencl, FRAMETAP_THIS_FRAME);
  if (name == nullptr || (!is_graphics_function(name) && !is_osmesa && !is_of_library) || !recording_is_on())
    return {next_dlsym.address()};
  const int saved_errno = errno;
  void* real = find_for_dlsym(reinterpret_cast<void*>(arguments[0]), name, caller);
  errno = saved_errno;
  if (real == nullptr || is_data_address(real)) return {next_dlsym.address()};
  if (is_of_library) return {nullptr, library_entry_for(name, real)};
  return {nullptr, is_osmesa ? serve_osmesa(real) : entry_point_for(name, real)};
}

FRAMETAP_EXPORT int frametap_dlclose(void* handle) asm("dlclose");
int frametap_dlclose(void* handle) {
  const InterpreterHidden hidden;
  note_unload();
  const int result = next_dlclose.as<decltype(dlclose)>()(handle);
  note_unload();
  forget_plugin_bindings();
  forget_library_plugins();
  return result;
}

}  // namespace frametap::recorder
