#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "devices/sighting.h"
#include "system/shared_library.h"

namespace frametap::inline devices {
namespace {

// Newer than the oldest headers that will do.
constexpr EGLint render_node_file = 0x3377, device_uuid = 0x335C;

bool has_word(const char* list, const std::string& word) {
  return list != nullptr && std::ranges::count(split(list, ' '), word) > 0;
}

struct Egl {
  SharedLibrary library{"libEGL.so.1"};
  FRAMETAP_IMPORT(library, eglGetProcAddress);
  FRAMETAP_IMPORT(library, eglQueryString);
  FRAMETAP_IMPORT(library, eglGetDisplay);
  FRAMETAP_IMPORT(library, eglInitialize);
  FRAMETAP_IMPORT(library, eglBindAPI);
  FRAMETAP_IMPORT(library, eglChooseConfig);
  FRAMETAP_IMPORT(library, eglCreateContext);
  FRAMETAP_IMPORT(library, eglMakeCurrent);

  template <class Pointer>
  Pointer find(const char* name) const {
    return reinterpret_cast<Pointer>(eglGetProcAddress(name));
  }

  /// The real name comes only from a context. False if there is none to be had.
  bool ask_context(EGLDisplay display, Sighting& seen) const {
    if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE) return false;
    for (const bool is_es : {false, true}) {
      const EGLint wanted[] = {EGL_SURFACE_TYPE, 0, EGL_RENDERABLE_TYPE, is_es ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT,
                               EGL_NONE};
      const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
      EGLConfig config = nullptr;
      EGLint count = 0;
      if (eglBindAPI(is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) == EGL_FALSE ||
          eglChooseConfig(display, wanted, &config, 1, &count) == EGL_FALSE || count == 0)
        continue;
      EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, is_es ? version : nullptr);
      const auto get = find<const char* (*)(GLenum)>("glGetString");
      if (context == EGL_NO_CONTEXT || eglMakeCurrent(display, nullptr, nullptr, context) == EGL_FALSE ||
          get == nullptr || get(GL_RENDERER) == nullptr || get(GL_VERSION) == nullptr)
        continue;
      seen.name = get(GL_RENDERER);
      seen.api_version = get(GL_VERSION);
      seen.timestamps = has_word(get(GL_EXTENSIONS), is_es ? "GL_EXT_disjoint_timer_query" : "GL_ARB_timer_query")
                            ? Sighting::Has::yes
                            : Sighting::Has::no;
      // Zink's name holds that of the Vulkan device below it.
      if (seen.name.get().find("llvmpipe") != std::string::npos || seen.name.get().starts_with("softpipe"))
        seen.type = Sighting::Type::software;
      return true;
    }
    return false;
  }

  void identify(EGLDeviceEXT device, Sighting& seen) const {
    const auto text = find<PFNEGLQUERYDEVICESTRINGEXTPROC>("eglQueryDeviceStringEXT");
    const char* extensions = text != nullptr ? text(device, EGL_EXTENSIONS) : nullptr;
    if (const char* node =
            has_word(extensions, "EGL_EXT_device_drm_render_node") ? text(device, render_node_file) : nullptr)
      seen.drm_node = std::filesystem::path(node).filename().native();
    const auto binary = find<EGLBoolean (*)(EGLDeviceEXT, EGLint, EGLint, void*, EGLint*)>("eglQueryDeviceBinaryEXT");
    std::uint8_t uuid[16]{};
    if (EGLint size = 0; has_word(extensions, "EGL_EXT_device_persistent_id") && binary != nullptr &&
                         binary(device, device_uuid, sizeof uuid, uuid, &size) != EGL_FALSE)
      seen.uuid = uuid_text(uuid);
  }
};

}  // namespace

void probe_egl(const SeeGpu& see) {
  const Egl egl;
  if (!egl.library.is_whole()) fail("libEGL.so.1 is not installed");
  EGLDeviceEXT devices[64];
  EGLint count = 0;
  const auto list = egl.find<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
  const auto open = egl.find<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT");
  if (list == nullptr || open == nullptr || list(std::size(devices), devices, &count) == EGL_FALSE) count = 0;
  for (EGLint i = 0; i < count; ++i) {
    Sighting seen{.source = Sighting::Source::egl, .place = i};
    if (!egl.ask_context(open(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr), seen)) continue;
    // Mesa draws in software on a device that it has no driver for.
    if (seen.type != Sighting::Type::software) egl.identify(devices[i], seen);
    see(seen);
  }
  // Many drivers for embedded GPUs do not list their devices.
  if (Sighting seen{Sighting::Source::egl}; count == 0 && egl.ask_context(egl.eglGetDisplay(EGL_DEFAULT_DISPLAY), seen))
    see(seen);
}

}  // namespace frametap::inline devices
