// The renderer on Mesa. A script starts with pbuffer, x11 or wayland, after gles if it wants GLES.
// A draw's number is the length of its shader's loop.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "render.h"
#include "windows.h"

namespace {

bool is_gles = false;
EGLNativeWindowType native_window = 0;

GLuint compile(GLenum stage, const std::string& body) {
  const std::string source = (is_gles ? "#version 300 es\nprecision highp float;\n" : "#version 330\n") + body;
  const char* text = source.c_str();
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, 1, &text, nullptr);
  glCompileShader(shader);
  return shader;
}

void set_up_drawing() {
  const GLuint program = glCreateProgram();
  glAttachShader(program, compile(GL_VERTEX_SHADER, R"(flat out int turns;
    void main() { turns = gl_VertexID / 3; int corner = gl_VertexID % 3;
                  gl_Position = vec4(corner == 1 ? 3.0 : -1.0, corner == 2 ? 3.0 : -1.0, 0.0, 1.0); })"));
  glAttachShader(program, compile(GL_FRAGMENT_SHADER, R"(flat in int turns; out vec4 colour;
    void main() { float x = gl_FragCoord.x; for (int i = 0; i < turns; ++i) x = sin(x) + gl_FragCoord.y;
                  colour = vec4(fract(x), 0.5, 0.25, 0.5); })"));
  glLinkProgram(program);
  glUseProgram(program);
  // So that no draw hides an earlier one.
  glEnable(GL_BLEND);
  glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

void choose_context(long number) {
  if (use_context(number)) set_up_drawing();
}

void open(EGLDisplay display, EGLNativeWindowType window) {
  static const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
  const EGLint wanted[] = {EGL_SURFACE_TYPE,
                           window != 0 ? EGL_WINDOW_BIT : EGL_PBUFFER_BIT,
                           EGL_RENDERABLE_TYPE,
                           is_gles ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT,
                           EGL_RED_SIZE,
                           8,
                           EGL_NONE};
  const EGLint size[] = {EGL_WIDTH, window_side, EGL_HEIGHT, window_side, EGL_NONE};
  EGLint count = 0;
  native_window = window;
  egl = {display, nullptr, nullptr, is_gles ? version : nullptr};
  eglInitialize(display, nullptr, nullptr);
  eglBindAPI(is_gles ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
  eglChooseConfig(display, wanted, &egl.config, 1, &count);
  egl.surface = window != 0 ? eglCreateWindowSurface(display, egl.config, window, nullptr)
                            : eglCreatePbufferSurface(display, egl.config, size);
  choose_context(1);
}

void open_window(NativeWindow native) { open(eglGetDisplay(native.display), native.window); }

void initialize_wayland() {
  egl.display = eglGetDisplay(open_wayland_window().display);
  std::printf("initialized %u\n", eglInitialize(egl.display, nullptr, nullptr));
}

void draw(long turns) { glDrawArrays(GL_TRIANGLES, static_cast<GLint>(3 * turns), 3); }

/// Prints, in milliseconds, how long the draw takes from its call until it is finished.
void timed_draw(long turns) {
  const auto start = std::chrono::steady_clock::now();
  draw(turns);
  glFinish();
  std::printf("%f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}

void draw_and_wait_for_query(long turns) {
  static GLuint query = 0;
  GLuint samples = 0;
  if (query == 0) glGenQueries(1, &query);
  glBeginQuery(GL_SAMPLES_PASSED, query);
  draw(turns);
  glEndQuery(GL_SAMPLES_PASSED);
  glGetQueryObjectuiv(query, GL_QUERY_RESULT, &samples);
}

void compile_long_shader(long lines) {
  std::string body = "out vec4 colour; void main() { float x = gl_FragCoord.x;";
  for (long line = 0; line < lines; ++line) body += "x = sin(x) + " + std::to_string(line) + ".0;";
  compile(GL_FRAGMENT_SHADER, body + "colour = vec4(x); }");
}

void upload(long side) {
  void* pixels = std::calloc(side * side, 4);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, static_cast<GLsizei>(side), static_cast<GLsizei>(side), 0, GL_RGBA,
               GL_UNSIGNED_BYTE, pixels);
  std::free(pixels);
}

void print_pixels() {
  std::vector<unsigned> pixels(std::size_t{window_side} * window_side);
  glReadPixels(0, 0, window_side, window_side, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
  unsigned hash = 0;
  for (const unsigned pixel : pixels) hash = hash * 31 + pixel;
  std::printf("pixels %08x\n", hash);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  Steps steps = common_steps();
  steps.plain.insert({
      {"gles", [] { is_gles = true; }},
      {"pbuffer", [] { open(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr), 0); }},
      {"x11", [] { open_window(open_x_window()); }},
      {"wayland", [] { open_window(open_wayland_window()); }},
      {"x-present", present_to_x_window},
      {"initialize-wayland", initialize_wayland},
      {"new-surface",
       [] { egl.surface = eglCreateWindowSurface(egl.display, egl.config, native_window, nullptr), use_context(1); }},
      {"close-window", close_wayland_window},
      {"roundtrip", check_wayland_connection},
      {"disconnect", close_wayland_connection},
      {"pixels", print_pixels},
  });
  steps.with_number.insert({
      {"context", choose_context},
      {"draw", draw},
      {"timed-draw", timed_draw},
      {"counted-draw", draw_and_wait_for_query},
      {"compile", compile_long_shader},
      {"upload", upload},
      {"x-refresh", set_x_refresh_rate},
  });
  steps.with_text.emplace("insert", [](const std::string& text) {
    glDebugMessageInsert(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_MARKER, 0, GL_DEBUG_SEVERITY_NOTIFICATION, -1,
                         text.c_str());
  });
  act_out(argv + 1, steps);
}
