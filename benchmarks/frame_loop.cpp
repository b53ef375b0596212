// Draws nearly empty frames, and prints the thread's CPU time for one as JSON.
//
//   frame_loop busy|waiting plain|queries FRAMES
//
// "waiting" sleeps in each frame, so that there are context switches to account for. With "queries" the loop takes two
// timestamps a frame itself and reads them later: the least that any tool must ask of the driver, and so the floor.
#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <string>

#include "surfaceless.h"

namespace {

template <class Function>
Function look_up(const char* name) {
  return reinterpret_cast<Function>(eglGetProcAddress(name));
}

class Timestamps {
 public:
  Timestamps() {
    look_up<PFNGLGENQUERIESEXTPROC>("glGenQueriesEXT")(static_cast<GLsizei>(names_.size()), names_.data());
  }

  void issue() { query_counter_(names_.at(issued_++ % names_.size()), GL_TIMESTAMP_EXT); }

  void read_older() {
    if (issued_ < 4) return;
    GLuint available = 0;
    GLuint64 time = 0;
    GLint disjoint = 0;
    get_uint_(names_.at((issued_ - 3) % names_.size()), GL_QUERY_RESULT_AVAILABLE_EXT, &available);
    glGetIntegerv(GL_GPU_DISJOINT_EXT, &disjoint);
    for (std::size_t back = 4; back > 2 && available != 0; --back)
      get_uint64_(names_.at((issued_ - back) % names_.size()), GL_QUERY_RESULT_EXT, &time);
  }

 private:
  std::array<GLuint, 8> names_{};
  std::size_t issued_ = 0;
  PFNGLQUERYCOUNTEREXTPROC query_counter_ = look_up<PFNGLQUERYCOUNTEREXTPROC>("glQueryCounterEXT");
  PFNGLGETQUERYOBJECTUIVEXTPROC get_uint_ = look_up<PFNGLGETQUERYOBJECTUIVEXTPROC>("glGetQueryObjectuivEXT");
  PFNGLGETQUERYOBJECTUI64VEXTPROC get_uint64_ = look_up<PFNGLGETQUERYOBJECTUI64VEXTPROC>("glGetQueryObjectui64vEXT");
};

double cpu_microseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool waits = std::string(argv[1]) == "waiting";
  const bool has_queries = std::string(argv[2]) == "queries";
  const long frames = std::strtol(argv[3], nullptr, 10);
  const Target target = make_context();
  Timestamps timestamps;

  constexpr long warm_up = 50;
  double start = 0;
  for (long frame = -warm_up; frame < frames; ++frame) {
    if (frame == 0) start = cpu_microseconds();
    if (has_queries) timestamps.issue();
    glClear(GL_COLOR_BUFFER_BIT);
    if (has_queries) timestamps.issue();
    // A pbuffer's swap does not.
    glFlush();
    eglSwapBuffers(target.display, target.surface);
    if (has_queries) timestamps.read_older();
    if (waits) usleep(200);
  }
  std::printf("{\"us_per_frame\": %.3f}\n", (cpu_microseconds() - start) / static_cast<double>(frames));
}
