// A libEGL with as much of OpenGL as `frametap check` uses. Its GPU is arithmetic on the clock: a triangle takes 20 us,
// from the flush on. Its display takes 60 frames a second. The lies:
//
//   extra-calls         a thread of its own calls the public glEnable
//   short               timestamps show a fifth of the time that work takes
//   even                the timestamps of a flush are spread evenly over it
//   late                a flush leaves its last timestamp behind, for the next wait or work to send
//   early-fence         a fence is signalled at once
//   stall               a timestamp waits until the GPU is idle
//   unbound             it says that no texture or buffer is bound
//   no-timer            it says that its timestamps have 0 bits
//   crash, exit, hang   in glPushDebugGroup, for the group "heavy"
//   error               that call raises GL_INVALID_OPERATION
//   crash-at-draw       in the first draw
//   hang-at-swap        in the first swap
//   shared              is no lie: work waits 12 ms for its turn, as behind another program's
#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/glcorearb.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "lie.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Command {
  Clock::duration work{};
  GLuint query = 0;
};

std::vector<Command> queued;
Clock::time_point gpu_free;
std::map<GLuint, Clock::time_point> stamps;
std::map<GLenum, GLint> bound;
GLuint last_name = 0;
GLenum error = GL_NO_ERROR;
char handle;

void send_queued() {
  const bool has_work = std::ranges::any_of(queued, [](const Command& command) { return command.query == 0; });
  const Clock::time_point start = std::max(gpu_free, Clock::now()) + (lies("shared") && has_work ? 12ms : 0ms);
  gpu_free = start;
  std::vector<GLuint> queries;
  for (const Command& command : std::exchange(queued, {})) {
    gpu_free += command.work;
    if (command.query == 0) continue;
    queries.push_back(command.query);
    stamps[command.query] = lies("short") ? start + (gpu_free - start) / 5 : gpu_free;
  }
  for (long i = 1; lies("even") && i < std::ssize(queries); ++i)
    stamps[queries[i]] = start + (gpu_free - start) * i / (std::ssize(queries) - 1);
}

void wait_for_gpu() {
  send_queued();
  std::this_thread::sleep_until(gpu_free);
}

void submit() {
  std::vector<Command> held;
  if (lies("late") && !queued.empty() && queued.back().query != 0) held.push_back(queued.back()), queued.pop_back();
  send_queued();
  queued = held;
}

void flush() {
  if (lies("extra-calls")) std::thread([] { glEnable(GL_BLEND); }).join();
  submit();
}

GLsync fence() { return submit(), reinterpret_cast<GLsync>(&handle); }
GLenum wait_for_fence() {
  if (!lies("early-fence")) wait_for_gpu();
  return GL_CONDITION_SATISFIED;
}

void draw(GLenum /*mode*/, GLint /*first*/, GLsizei vertices) {
  if (lies("crash-at-draw")) std::raise(SIGSEGV);
  queued.push_back({vertices / 3 * 20us});
}

void push_group(GLenum /*source*/, GLuint /*id*/, GLsizei /*length*/, const char* name) {
  if (std::string_view(name) != "heavy") return;
  break_down_if_asked();
  if (lies("error")) error = GL_INVALID_OPERATION;
}

void stamp(GLuint query) {
  if (lies("stall")) wait_for_gpu();
  stamps[query] = Clock::time_point::max();
  queued.push_back({{}, query});
}

template <class T>
void read_query(GLuint query, GLenum what, T* out) {
  *out = what == GL_QUERY_RESULT ? stamps[query].time_since_epoch().count() : stamps[query] <= Clock::now() ? 1 : 0;
}

void get_integer(GLenum what, GLint* out) {
  *out = what == GL_NUM_EXTENSIONS         ? 1
         : what == GL_TEXTURE_BINDING_2D   ? bound[GL_TEXTURE_2D]
         : what == GL_ARRAY_BUFFER_BINDING ? bound[GL_ARRAY_BUFFER]
         : what == GL_RENDERBUFFER_BINDING ? bound[GL_RENDERBUFFER]
         : what == GL_MAX_TEXTURE_SIZE     ? 4096
                                           : 0;
}

const char* get_string(GLenum what) {
  return what == GL_VERSION ? "3.3 scripted" : what == GL_EXTENSIONS ? "GL_ARB_timer_query" : "Lying GPU";
}

void generate(GLsizei count, GLuint* names) {
  std::generate_n(names, count, [] { return ++last_name; });
}
void bind(GLenum target, GLuint name) { bound[target] = lies("unbound") ? 0 : static_cast<GLint>(name); }
long nothing() { return 0; }

template <class Function>
auto entry(Function* function) {
  return reinterpret_cast<void (*)()>(function);
}

}  // namespace

extern "C" {

void glEnable(GLenum /*cap*/) {}

__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char* procname) {
  static const std::map<std::string_view, void (*)()> functions = {
      {"glDrawArrays", entry(draw)},
      {"glFlush", entry(flush)},
      {"glFinish", entry(wait_for_gpu)},
      {"glFenceSync", entry(fence)},
      {"glClientWaitSync", entry(wait_for_fence)},
      {"glPushDebugGroup", entry(push_group)},
      {"glQueryCounter", entry(stamp)},
      {"glGetQueryObjectuiv", entry(read_query<GLuint>)},
      {"glGetQueryObjectui64v", entry(read_query<GLuint64>)},
      {"glGetQueryiv", entry(+[](GLenum, GLenum, GLint* bits) { *bits = lies("no-timer") ? 0 : 64; })},
      {"glGetInteger64v", entry(+[](GLenum, GLint64* time) { *time = Clock::now().time_since_epoch().count(); })},
      {"glGetIntegerv", entry(get_integer)},
      {"glGetString", entry(get_string)},
      {"glGetStringi", entry(+[] { return "GL_KHR_debug"; })},
      {"glGetError", entry(+[] { return std::exchange(error, GL_NO_ERROR); })},
  };
  const std::string_view name = procname;
  if (functions.contains(name)) return functions.at(name);
  if (name.starts_with("glGen")) return entry(generate);
  if (name == "glBindTexture" || name == "glBindBuffer" || name == "glBindRenderbuffer") return entry(bind);
  return name.starts_with("gl") ? entry(nothing) : nullptr;
}

const char* eglQueryString(EGLDisplay /*dpy*/, EGLint /*name*/) { return ""; }
EGLDisplay eglGetDisplay(EGLNativeDisplayType display_id) { return display_id != nullptr ? display_id : &handle; }
EGLBoolean eglInitialize(EGLDisplay /*dpy*/, EGLint* /*major*/, EGLint* /*minor*/) { return EGL_TRUE; }
EGLBoolean eglBindAPI(EGLenum /*api*/) { return EGL_TRUE; }
EGLBoolean eglSwapInterval(EGLDisplay /*dpy*/, EGLint /*interval*/) { return EGL_TRUE; }

EGLBoolean eglChooseConfig(EGLDisplay /*dpy*/, const EGLint* /*attrib_list*/, EGLConfig* configs,
                           EGLint /*config_size*/, EGLint* num_config) {
  return *configs = &handle, *num_config = 1, EGL_TRUE;
}

EGLContext eglCreateContext(EGLDisplay /*dpy*/, EGLConfig /*config*/, EGLContext /*share_context*/,
                            const EGLint* /*attrib_list*/) {
  return &handle;
}

EGLSurface eglCreateWindowSurface(EGLDisplay /*dpy*/, EGLConfig /*config*/, EGLNativeWindowType /*win*/,
                                  const EGLint* /*attrib_list*/) {
  return &handle;
}

EGLBoolean eglMakeCurrent(EGLDisplay /*dpy*/, EGLSurface /*draw*/, EGLSurface /*read*/, EGLContext /*ctx*/) {
  return EGL_TRUE;
}

EGLBoolean eglSwapBuffers(EGLDisplay /*dpy*/, EGLSurface /*surface*/) {
  constexpr Clock::duration refresh = Clock::duration(1s) / 60;
  while (lies("hang-at-swap")) pause();
  send_queued();
  std::this_thread::sleep_until(Clock::time_point((Clock::now().time_since_epoch() / refresh + 1) * refresh));
  return EGL_TRUE;
}

}  // extern "C"
