// Frames of a fixed amount of arithmetic, which takes no less for being stopped in the middle.
//
//   toil [NAME=NUMBER]...
//
// Work is in thousands of steps, of about a microsecond each.
#include <frametap/frametap.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <future>
#include <map>
#include <string>
#include <vector>

namespace {

std::map<std::string, long> settings = {
    {"FRAMES", 400},                 // Of each process.
    {"WORK", 1000},                  // In a frame, shared among the threads.
    {"THREADS", 1},  {"BESIDE", 0},  // The work of a thread that no frame waits for.
    {"SECOND", 0},                   // The work in a frame of a second process.
    {"SLEEP", 0},                    // Microseconds in a frame.
    {"SPIN", 0},                     // Microseconds in a frame, for which it watches the clock.
    {"HANG", -1},                    // The frame that never ends, in the second process if there is one.
    {"LATE", 0},                     // Microseconds for which frame 50 watches the clock.
    {"BODIES", 0},                   // The value of a counter.
};

[[gnu::always_inline]] inline void churn(long thousands) {
  unsigned long state = 1;
  for (long step = 0; step < thousands * 1000; ++step) {
    state = state * 6364136223846793005U + 1;
    asm volatile("" : "+r"(state));
  }
}

[[gnu::noinline]] void simulate(long work) { churn(work); }
[[gnu::noinline]] void tidy_up(long work) { churn(work + 1); }

void make_frames(long work) {
  using std::chrono::steady_clock;
  const long threads = settings["THREADS"], beside = settings["BESIDE"];
  std::vector<std::future<void>> left_alone;
  for (long frame = 0; frame < settings["FRAMES"]; ++frame) {
    if (frame == settings["HANG"]) pause();
    if (beside > 0) left_alone.push_back(std::async(std::launch::async, tidy_up, beside));
    std::vector<std::future<void>> parts;
    for (long thread = 1; thread < threads; ++thread)
      parts.push_back(std::async(std::launch::async, simulate, work / threads));
    simulate(work / threads);
    parts.clear();
    if (settings["SLEEP"] > 0) usleep(static_cast<useconds_t>(settings["SLEEP"]));
    for (const auto end =
             steady_clock::now() + std::chrono::microseconds(settings["SPIN"] + (frame == 50 ? settings["LATE"] : 0));
         steady_clock::now() < end;) {
    }
    if (settings["BODIES"] != 0) frametap_counter("Bodies", static_cast<double>(settings["BODIES"]));
    frametap_frame_mark();
  }
}

}  // namespace

int main(int argc, char** argv) {
  for (const std::string word : std::vector(argv + 1, argv + argc))
    settings.at(word.substr(0, word.find('='))) = std::stol(word.substr(word.find('=') + 1));
  const bool is_second = settings["SECOND"] > 0 && fork() == 0;
  if (settings["SECOND"] > 0 && !is_second) settings["HANG"] = -1;
  make_frames(settings[is_second ? "SECOND" : "WORK"]);
  wait(nullptr);
  return 0;
}
