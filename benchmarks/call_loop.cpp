// Makes cheap GL calls as fast as it can, and prints the time a call and its own peak memory as JSON.
//
//   call_loop mesa|empty CALLS
//
// With "mesa" there is a context, and the calls set state in the driver. With "empty" there is none, so they return at
// once from the dispatch library: the hardest case for a profiler.
#include <GLES2/gl2.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "surfaceless.h"

namespace {

constexpr long calls_a_frame = 10'000;

long peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  long value = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> value;
  }
  return value;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const Target target = std::string(argv[1]) == "mesa" ? make_context() : Target{};
  const long frames = std::strtol(argv[2], nullptr, 10) / calls_a_frame;

  std::vector<double> frame_times;
  const auto start = std::chrono::steady_clock::now();
  for (long frame = 0; frame < frames; ++frame) {
    const auto frame_start = std::chrono::steady_clock::now();
    for (long call = 0; call < calls_a_frame; call += 4) {
      glBlendColor(0.1F, 0.2F, 0.3F, 1.0F);
      glBindBuffer(GL_ARRAY_BUFFER, 0);
      glEnable(GL_BLEND);
      glDisable(GL_BLEND);
    }
    if (target.surface != EGL_NO_SURFACE) eglSwapBuffers(target.display, target.surface);
    frame_times.push_back(static_cast<double>((std::chrono::steady_clock::now() - frame_start).count()));
  }
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  // The fastest frames are those in which nothing else had the core, as another guest of a virtual machine's host may.
  std::ranges::sort(frame_times);
  std::printf("{\"ns_per_call\": %.3f, \"quiet_ns_per_call\": %.3f, \"peak_kb\": %ld}\n",
              elapsed.count() / static_cast<double>(frames * calls_a_frame),
              frame_times.at(frame_times.size() / 20) / calls_a_frame, peak_kilobytes());
}
