// The renderer on OpenGL 3.3 or OpenGL ES 3.0, through EGL. A unit of work is one blended triangle over a small target.
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl32.h>

#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include "system/shared_library.h"
#include "workloads/renderer.h"
#include "workloads/window.h"

namespace frametap::inline workloads {
namespace {

constexpr GLsizei target_side = 128;

constexpr char vertex_shader[] = R"(
void main() {
  int corner = gl_VertexID % 3;
  gl_Position = vec4(corner == 1 ? 3.0 : -1.0, corner == 2 ? 3.0 : -1.0, 0.0, 1.0);
})";

// The work is in the fragments, since software drivers shade vertices inside the draw call.
constexpr char fragment_shader[] = R"(
out vec4 colour;
void main() {
  float wave = gl_FragCoord.x;
  for (int turn = 0; turn < 8; ++turn) wave = sin(wave) + gl_FragCoord.y;
  colour = vec4(fract(wave), 0.5, 0.5, 0.5);
})";

/// A context, which is current from its making.
class EglContext {
 public:
  explicit EglContext(const RendererChoice& choice) {
    if (!library_.is_whole()) throw Unable("libEGL.so.1 is not installed");
    const NativeWindow window = choice.has_window ? open_window() : NativeWindow{};
    display_ = choice.has_window ? display_of(window) : display_of_device(choice.place);
    if (eglInitialize(display_, nullptr, nullptr) == EGL_FALSE) throw Unable("EGL cannot open the display");
    EGLConfig config = nullptr;
    EGLContext context = create_context(choice.has_window, config);
    if (context == EGL_NO_CONTEXT) is_es_ = true, context = create_context(choice.has_window, config);
    if (context == EGL_NO_CONTEXT) throw Unable("the driver has neither OpenGL 3.3 nor OpenGL ES 3.0");
    if (choice.has_window) {
      const auto native = window.is_wayland ? reinterpret_cast<std::uintptr_t>(wrap_for_egl(window)) : window.handle;
      surface_ = eglCreateWindowSurface(display_, config, native, nullptr);
      if (surface_ == EGL_NO_SURFACE) throw Unable("EGL cannot draw to the window");
    }
    if (eglMakeCurrent(display_, surface_, surface_, context) == EGL_FALSE) fail("eglMakeCurrent failed");
    if (choice.has_window) eglSwapInterval(display_, 1);
  }

  [[nodiscard]] bool is_es() const { return is_es_; }
  [[nodiscard]] auto find(const char* name) const { return eglGetProcAddress(name); }
  [[nodiscard]] auto require(const char* name) const {
    if (const auto found = find(name)) return found;
    throw Unable(fmt::format("EGL does not give {}", name));
  }

  void swap() const {
    if (eglSwapBuffers(display_, surface_) == EGL_FALSE) fail("eglSwapBuffers failed");
  }

 private:
  [[nodiscard]] EGLDisplay platform_display(EGLenum platform, void* native) const {
    const auto open = reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(find("eglGetPlatformDisplayEXT"));
    return open != nullptr ? open(platform, native, nullptr) : eglGetDisplay(native);
  }

  [[nodiscard]] EGLDisplay display_of(const NativeWindow& window) const {
    return platform_display(window.is_wayland ? EGL_PLATFORM_WAYLAND_EXT : EGL_PLATFORM_X11_EXT, window.display);
  }

  [[nodiscard]] EGLDisplay display_of_device(int place) const {
    if (place < 0) return eglGetDisplay(EGL_DEFAULT_DISPLAY);
    std::vector<EGLDeviceEXT> devices(place + 1);
    EGLint count = 0;
    reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(require("eglQueryDevicesEXT"))(place + 1, devices.data(), &count);
    if (count <= place) fail("EGL no longer lists the GPU");
    return platform_display(EGL_PLATFORM_DEVICE_EXT, devices[place]);
  }

  EGLContext create_context(bool has_window, EGLConfig& config) const {
    const EGLint wanted[] = {EGL_SURFACE_TYPE, has_window ? EGL_WINDOW_BIT : 0, EGL_RENDERABLE_TYPE,
                             is_es_ ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, is_es_ ? 0 : 3, EGL_NONE};
    EGLint count = 0;
    if (eglBindAPI(is_es_ ? EGL_OPENGL_ES_API : EGL_OPENGL_API) == EGL_FALSE ||
        eglChooseConfig(display_, wanted, &config, 1, &count) == EGL_FALSE || count == 0)
      return EGL_NO_CONTEXT;
    return eglCreateContext(display_, config, EGL_NO_CONTEXT, version);
  }

  SharedLibrary library_{"libEGL.so.1"};
  FRAMETAP_IMPORT(library_, eglGetProcAddress);
  FRAMETAP_IMPORT(library_, eglGetDisplay);
  FRAMETAP_IMPORT(library_, eglInitialize);
  FRAMETAP_IMPORT(library_, eglBindAPI);
  FRAMETAP_IMPORT(library_, eglChooseConfig);
  FRAMETAP_IMPORT(library_, eglCreateContext);
  FRAMETAP_IMPORT(library_, eglCreateWindowSurface);
  FRAMETAP_IMPORT(library_, eglMakeCurrent);
  FRAMETAP_IMPORT(library_, eglSwapInterval);
  FRAMETAP_IMPORT(library_, eglSwapBuffers);
  EGLDisplay display_ = EGL_NO_DISPLAY;
  EGLSurface surface_ = EGL_NO_SURFACE;
  bool is_es_ = false;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FRAMETAP_GL(name) Counted<decltype(&::name)> name = count_calls<decltype(&::name)>(#name, egl_.require(#name))

class OpenGlRenderer final : public Renderer {
 public:
  explicit OpenGlRenderer(const RendererChoice& choice) : egl_(choice) {
    if (choice.has_window) {
      const auto* name = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
      if (name == nullptr || choice.window_gpu != name) throw Unable("windows are drawn by another GPU");
    } else {
      make_target();
      make_program();
      find_debug_groups();
    }
    check_errors();
  }

  void work(std::int64_t units) override { glDrawArrays(GL_TRIANGLES, 0, static_cast<GLsizei>(3 * units)); }
  void set_state() override { glEnable(GL_BLEND); }
  void push_range(const char* name) override {
    if (has_ranges()) push_group_(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
  }
  void pop_range() override {
    if (has_ranges()) pop_group_();
  }
  [[nodiscard]] bool has_ranges() const override { return push_group_.function != nullptr; }

  // The fence goes in with the work. With Zink 22.3, one that comes after the flush is signalled at once.
  void submit() override {
    if (fence_ != nullptr) glDeleteSync(fence_);
    fence_ = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
  }

  void wait() override {
    constexpr GLuint64 a_second = 1'000'000'000;
    if (fence_ == nullptr) return;
    GLenum result = GL_TIMEOUT_EXPIRED;
    while (result == GL_TIMEOUT_EXPIRED) result = glClientWaitSync(fence_, 0, a_second);
    if (result == GL_WAIT_FAILED) fail("glClientWaitSync failed");
    glDeleteSync(std::exchange(fence_, nullptr));
  }

  void drain() override { wait(), glFinish(); }

  Tally allocate() override {
    constexpr GLsizei side = 1024;
    constexpr GLsizeiptr buffer_bytes = 3 << 20;
    glGenTextures(1, &texture_);
    glBindTexture(GL_TEXTURE_2D, texture_);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glGenBuffers(1, &buffer_);
    glBindBuffer(GL_ARRAY_BUFFER, buffer_);
    glBufferData(GL_ARRAY_BUFFER, buffer_bytes, nullptr, GL_STATIC_DRAW);
    return {{"Textures", side * side * 4}, {"Buffers", buffer_bytes}};
  }

  void release() override {
    glDeleteTextures(1, &texture_);
    glDeleteBuffers(1, &buffer_);
  }

  void present() override {
    glClear(GL_COLOR_BUFFER_BIT);
    egl_.swap();
  }

  void check_errors() override {
    if (const GLenum error = glGetError(); error != GL_NO_ERROR) fail("OpenGL reports the error {:#06x}", error);
  }

 private:
  void make_target() {
    GLuint pixels = 0;
    GLuint target = 0;
    GLuint no_vertices = 0;
    glGenRenderbuffers(1, &pixels);
    glBindRenderbuffer(GL_RENDERBUFFER, pixels);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, target_side, target_side);
    glGenFramebuffers(1, &target);
    glBindFramebuffer(GL_FRAMEBUFFER, target);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, pixels);
    glViewport(0, 0, target_side, target_side);
    glGenVertexArrays(1, &no_vertices);
    glBindVertexArray(no_vertices);
    // Blending keeps a driver from leaving out the triangles that later ones cover.
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
  }

  void make_program() {
    const GLuint program = glCreateProgram();
    for (const GLenum stage : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
      const char* parts[] = {egl_.is_es() ? "#version 300 es\nprecision highp float;" : "#version 330",
                             stage == GL_VERTEX_SHADER ? vertex_shader : fragment_shader};
      const GLuint shader = glCreateShader(stage);
      glShaderSource(shader, 2, parts, nullptr);
      glCompileShader(shader);
      glAttachShader(program, shader);
    }
    glLinkProgram(program);
    // This raises an error if the program did not link.
    glUseProgram(program);
  }

  void find_debug_groups() {
    GLint count = 0;
    glGetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (GLint index = 0; index < count; ++index) {
      const auto* name = reinterpret_cast<const char*>(glGetStringi(GL_EXTENSIONS, index));
      if (name == nullptr || std::string_view(name) != "GL_KHR_debug") continue;
      const char* push = egl_.is_es() ? "glPushDebugGroupKHR" : "glPushDebugGroup";
      const char* pop = egl_.is_es() ? "glPopDebugGroupKHR" : "glPopDebugGroup";
      push_group_ = count_calls<PFNGLPUSHDEBUGGROUPPROC>(push, egl_.require(push));
      pop_group_ = count_calls<PFNGLPOPDEBUGGROUPPROC>(pop, egl_.require(pop));
    }
  }

  EglContext egl_;
  GLsync fence_ = nullptr;
  GLuint texture_ = 0;
  GLuint buffer_ = 0;
  Counted<PFNGLPUSHDEBUGGROUPPROC> push_group_{};
  Counted<PFNGLPOPDEBUGGROUPPROC> pop_group_{};
  FRAMETAP_GL(glAttachShader);
  FRAMETAP_GL(glBindBuffer);
  FRAMETAP_GL(glBindFramebuffer);
  FRAMETAP_GL(glBindRenderbuffer);
  FRAMETAP_GL(glBindTexture);
  FRAMETAP_GL(glBindVertexArray);
  FRAMETAP_GL(glBlendFunc);
  FRAMETAP_GL(glBufferData);
  FRAMETAP_GL(glClear);
  FRAMETAP_GL(glClientWaitSync);
  FRAMETAP_GL(glCompileShader);
  FRAMETAP_GL(glCreateProgram);
  FRAMETAP_GL(glCreateShader);
  FRAMETAP_GL(glDeleteBuffers);
  FRAMETAP_GL(glDeleteSync);
  FRAMETAP_GL(glDeleteTextures);
  FRAMETAP_GL(glDrawArrays);
  FRAMETAP_GL(glEnable);
  FRAMETAP_GL(glFenceSync);
  FRAMETAP_GL(glFinish);
  FRAMETAP_GL(glFlush);
  FRAMETAP_GL(glFramebufferRenderbuffer);
  FRAMETAP_GL(glGenBuffers);
  FRAMETAP_GL(glGenFramebuffers);
  FRAMETAP_GL(glGenRenderbuffers);
  FRAMETAP_GL(glGenTextures);
  FRAMETAP_GL(glGenVertexArrays);
  FRAMETAP_GL(glGetError);
  FRAMETAP_GL(glGetIntegerv);
  FRAMETAP_GL(glGetString);
  FRAMETAP_GL(glGetStringi);
  FRAMETAP_GL(glLinkProgram);
  FRAMETAP_GL(glRenderbufferStorage);
  FRAMETAP_GL(glShaderSource);
  FRAMETAP_GL(glTexImage2D);
  FRAMETAP_GL(glUseProgram);
  FRAMETAP_GL(glViewport);
};

}  // namespace

std::unique_ptr<Renderer> open_opengl(const RendererChoice& choice) { return std::make_unique<OpenGlRenderer>(choice); }

}  // namespace frametap::inline workloads
