// Acts out a script with Tracy's real client, on the scripted driver. It broadcasts: give it a network of its own.
#include <tracy/TracyC.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <tracy/Tracy.hpp>
#include <vector>

#include "driver.h"
#include "script.h"

namespace {

thread_local std::vector<TracyCZoneCtx> open_zones;
char memory[64];

void begin(const std::string& name) {
  const std::uint64_t location = ___tracy_alloc_srcloc_name(7, "scene.py", 8, "step", 4, name.data(), name.size(), 0);
  open_zones.push_back(___tracy_emit_zone_begin_alloc(location, 1));
}

void end() {
  ___tracy_emit_zone_end(open_zones.back());
  open_zones.pop_back();
}

void update(long microseconds) {
  ZoneScopedN("App Update");
  glDrawArrays(0, 0, static_cast<int>(microseconds));
}

void burst(long count) {
  while (count-- > 0) {
    ZoneScopedN("Item");
  }
}

/// As two libraries do, each with its own copy of a name.
void use_names_twice() {
  static char plots[2][8] = {"Depth", "Depth"}, sets[2][8] = {"Upload", "Upload"};
  FrameMarkStart(sets[0]);
  for (const char* name : plots) TracyPlot(name, 1.0);
  FrameMarkEnd(sets[1]);
}

const decltype(Steps::plain) plain_steps = {
    {"end", end},
    {"names-twice", use_names_twice},
    {"frame", [] { FrameMark; }},
    {"tick", [] { FrameMarkNamed("Tick"); }},
    {"swap", [] { eglSwapBuffers(0, 1); }},
    {"hello", [] { TracyMessageL("hello"); }},
    {"tid", [] { std::cout << gettid() << std::endl; }},
    {"wait", [] { std::cin.get(); }},
    {"close-all", [] { close_range(3, ~0U, 0); }},
    {"daemon",
     [] {
       if (daemon(1, 1) == 0) _exit(0);
     }},
    {"connected",
     [] {
       while (!TracyIsConnected) usleep(1000);
     }},
};

const decltype(Steps::with_number) number_steps = {
    {"update", update},
    {"burst", burst},
    {"plot", [](long n) { TracyPlot("Load", n); }},
    {"allocate", [](long n) { TracyAllocN(memory + n, n * 1000, "Meshes"); }},
    {"free", [](long n) { TracyFreeN(memory + n, "Meshes"); }},
    {"sleep", [](long n) { usleep(static_cast<useconds_t>(n)); }},
    {"exit", [](long n) { std::exit(static_cast<int>(n)); }},
    {"_exit", [](long n) { _exit(static_cast<int>(n)); }},
    {"quick_exit", [](long n) { std::quick_exit(static_cast<int>(n)); }},
    {"raise", [](long n) { std::raise(static_cast<int>(n)); }},
};

const decltype(Steps::with_text) text_steps = {
    {"begin", begin},
    {"text", [](const std::string& text) { ___tracy_emit_zone_text(open_zones.back(), text.data(), text.size()); }},
    {"message", [](const std::string& text) { TracyMessage(text.data(), text.size()); }},
    {"name", [](const std::string& text) { tracy::SetThreadName(text.c_str()); }},
    {"print", [](const std::string& text) { std::puts(text.c_str()); }},
};

}  // namespace

int main(int /*argc*/, char** argv) { act_out(argv + 1, {plain_steps, number_steps, text_steps}); }
