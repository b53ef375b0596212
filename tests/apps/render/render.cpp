#include "render.h"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "faults.h"

Egl egl;

namespace {

constexpr GLenum gl_gpu_disjoint = 0x8FBB;

std::array<EGLContext, 8> contexts{};

void release() { eglMakeCurrent(egl.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }

void print_state(const char* label, GLenum name) {
  GLint value = -1;
  glGetIntegerv(name, &value);
  std::printf("%s %d\n", label, value);
}

void delete_queries(long last) {
  std::vector<GLuint> names(last);
  std::iota(names.begin(), names.end(), 1);
  glDeleteQueries(static_cast<GLsizei>(last), names.data());
}

void read_pixels() {
  unsigned pixel = 0;
  glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
}

}  // namespace

bool use_context(long number) {
  EGLContext& context = contexts.at(number);
  const bool is_new = context == nullptr;
  if (is_new)
    context = eglCreateContext(egl.display, egl.config, number > 1 ? contexts[1] : nullptr, egl.context_attributes);
  if (eglMakeCurrent(egl.display, egl.surface, egl.surface, context) == EGL_FALSE) std::exit(3);
  return is_new;
}

Steps common_steps() {
  Steps steps;
  steps.plain = {
      {"swap", [] { eglSwapBuffers(egl.display, egl.surface); }},
      {"clear", [] { glClear(GL_COLOR_BUFFER_BIT); }},
      {"flush", glFlush},
      {"finish", glFinish},
      {"read-pixels", read_pixels},
      {"fence-wait",
       [] { glClientWaitSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX); }},
      {"fence", [] { glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0); }},
      {"pop", glPopDebugGroup},
      {"release", release},
      {"terminate", [] { release(), eglTerminate(egl.display); }},
      {"destroy-surface", [] { release(), eglDestroySurface(egl.display, egl.surface); }},
      {"begin", [] { glBegin(GL_POINTS); }},
      {"end", glEnd},
      {"compile-list", [] { glNewList(1, GL_COMPILE); }},
      {"run-list", [] { glNewList(1, GL_COMPILE_AND_EXECUTE); }},
      {"end-list", glEndList},
      {"end-query", [] { glEndQuery(GL_TIME_ELAPSED); }},
      {"make-error", [] { glEnable(0xBAD); }},
      {"errors", [] { std::printf("errors %x %x\n", glGetError(), eglGetError()); }},
      {"disjoint-flag", [] { print_state("disjoint", gl_gpu_disjoint); }},
      {"bound-query-buffer", [] { print_state("query buffer", GL_QUERY_BUFFER_BINDING); }},
  };
  steps.with_number = {
      {"interval", [](long n) { eglSwapInterval(egl.display, static_cast<EGLint>(n)); }},
      {"destroy", [](long n) { eglDestroyContext(egl.display, std::exchange(contexts.at(n), nullptr)); }},
      {"vertex", [](long n) { glVertex2i(static_cast<GLint>(n), 0); }},
      {"call-list", [](long n) { glCallList(static_cast<GLuint>(n)); }},
      {"query-buffer", [](long n) { glBindBuffer(GL_QUERY_BUFFER, static_cast<GLuint>(n)); }},
      {"begin-query", [](long n) { glBeginQuery(GL_TIME_ELAPSED, static_cast<GLuint>(n)); }},
      {"is-query", [](long n) { std::printf("is query %d\n", glIsQuery(static_cast<GLuint>(n))); }},
      {"delete-query",
       [](long n) {
         const auto name = static_cast<GLuint>(n);
         glDeleteQueries(1, &name);
       }},
  };
  steps.with_number.emplace("delete-queries-up-to", delete_queries);
  steps.with_text = {
      {"push", [](const std::string& name) { glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name.c_str()); }},
      {"push-3-letters",
       [](const std::string& name) { glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 3, name.c_str()); }},
      {"push-numbered",
       [](const std::string& name) {
         static long number = 0;
         glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, (name + std::to_string(++number)).c_str());
       }},
      {"load", [](const std::string& path) { dlopen(path.c_str(), RTLD_NOW); }},
  };
  add_object_steps(steps);
  add_fault_steps(steps);
  return steps;
}
