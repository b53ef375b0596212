// Draws ten frames on Mesa with no display, and prints the pixels and the errors that it reads back.
#if defined(THROUGH_epoxy)
#include <epoxy/egl.h>
#include <epoxy/gl.h>
#else
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#endif

#include <array>
#include <cstdio>

namespace {

#if defined(THROUGH_GLESv2) || defined(THROUGH_GLESv1_CM)
constexpr EGLenum api = EGL_OPENGL_ES_API;
#else
constexpr EGLenum api = EGL_OPENGL_API;
#endif

#if defined(THROUGH_GLESv1_CM)
constexpr EGLint major_version = 1;
#else
constexpr EGLint major_version = 2;
#endif

constexpr int side = 8;

}  // namespace

int main() {
  EGLDisplay display = eglGetDisplay(EGL_DEFAULT_DISPLAY);
  eglInitialize(display, nullptr, nullptr);
  eglBindAPI(api);
  const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RED_SIZE, 8, EGL_ALPHA_SIZE, 8, EGL_NONE};
  const EGLint size[] = {EGL_WIDTH, side, EGL_HEIGHT, side, EGL_NONE};
  const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, major_version, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  eglChooseConfig(display, wanted, &config, 1, &count);
  EGLSurface surface = eglCreatePbufferSurface(display, config, size);
  EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, version);
  if (eglMakeCurrent(display, surface, surface, context) == EGL_FALSE) return 1;
  std::printf("errors %x %x\n", glGetError(), eglGetError());

  glEnable(GL_SCISSOR_TEST);
  for (int frame = 0; frame < 10; ++frame) {
    glScissor(0, 0, side - frame % side, side);
    glClearColor(static_cast<float>(frame) / 10, 0.2F, 0.6F, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    eglSwapBuffers(display, surface);
  }
  std::array<unsigned, side> row{};
  glReadPixels(0, 0, side, 1, GL_RGBA, GL_UNSIGNED_BYTE, row.data());
  for (const unsigned pixel : row) std::printf("%08x\n", pixel);

  // Errors that are pending must still be there after further calls.
  glEnable(0xBAD);
  eglMakeCurrent(display, surface, surface, context);
  eglSwapBuffers(display, EGL_NO_SURFACE);
  glScissor(0, 0, side, side);
  std::printf("errors %x %x\n", glGetError(), eglGetError());
}
