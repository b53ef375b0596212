// stalls FRAMES MS KIND... makes that many frames of 2 ms, and stalls for MS in every tenth, by each kind in turn.
// The tests find the lines at fault by their comments.
#include <dlfcn.h>
#include <frametap/frametap.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "burn.h"

namespace {

double ms = 0;

}  // namespace

STEP void draw_scene(double length) {
  BURN(length);  // draw_scene
}

namespace nav {

struct Mesh {
  STEP static void rebuild() {
    BURN(ms);  // code
  }
};

}  // namespace nav

[[gnu::always_inline]] static inline void weld_vertices() {
  BURN(ms);  // inlined
}
STEP void load_mesh() { weld_vertices(); }

template <int Number>
STEP void part_of_level() {
  BURN(ms / 3);
}
STEP void load_textures() { BURN(ms / 3); }
STEP void load_sounds() { BURN(ms / 3); }
STEP void load_level() { part_of_level<1>(), load_textures(), load_sounds(); }

STEP void copy_buffers() {
  static std::vector<char> from(1 << 18), to(from);
  FOR_MS(ms) for (int turn = 0; turn < 20; ++turn) {
    std::memcpy(to.data(), from.data(), from.size());  // library
    asm volatile("" : : : "memory");
  }
}

STEP void order_sprites() {
  static std::vector<unsigned> depths(20'000);
  FOR_MS(ms) {
    for (unsigned& depth : depths) depth = depth * 1664525 + static_cast<unsigned>(&depth - depths.data());
    std::sort(depths.begin(), depths.end());  // template
  }
}

STEP void wait_for_server() {
  usleep(static_cast<unsigned>(ms * 1000));  // sleep
}

STEP void poll_sensors() {
  for (int turn = 0; turn < ms * 4; ++turn) usleep(250);  // short_sleeps
}

/// The C library's own call passes the recorder by.
STEP void wait_unseen() {
  const timespec time{static_cast<time_t>(ms / 1000), static_cast<long>(ms * 1e6) % 1'000'000'000};
  syscall(SYS_nanosleep, &time, nullptr);  // unrecorded_wait
}

STEP void touch_pages() {
  constexpr std::size_t size = 16 << 20;
  FOR_MS(ms) {
    auto* pages = static_cast<volatile char*>(mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    madvise(const_cast<char*>(pages), size, MADV_NOHUGEPAGE);
    for (std::size_t at = 0; at < size; at += 4096) pages[at] = 1;  // page_faults
    munmap(const_cast<char*>(pages), size);
  }
}

STEP void descend(int depth) {
  volatile char room[256] = {};
  if (depth > 0) descend(depth - 1);
  if (depth == 0) BURN(ms);  // deep
  room[0] = room[1];
}

STEP void handle_alarm(int /*signal*/) {
  BURN(ms);  // handler
}
STEP void raise_alarm() { std::signal(SIGUSR1, handle_alarm), std::raise(SIGUSR1); }

STEP void run_on_fiber() {
  BURN(ms);  // fiber
}
STEP void switch_to_fiber() {
  constexpr std::size_t guard = 64 << 10, size = 4096;
  static auto* memory = static_cast<char*>(mmap(nullptr, 3 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory + guard, guard, PROT_READ | PROT_WRITE);
  static ucontext_t home, fiber;
  getcontext(&fiber);
  // Less than a signal's frame needs on many processors.
  fiber.uc_stack = {memory + guard, 0, size / 2};
  fiber.uc_link = &home;
  makecontext(&fiber, run_on_fiber, 0);
  swapcontext(&home, &fiber);
}

/// It counts down, with no frame and no unwind table.
STEP void run_script() {
#if defined(__x86_64__)
  constexpr unsigned char code[] = {0x48, 0xFF, 0xCF, 0x75, 0xFB, 0xC3};
#else
  constexpr unsigned code[] = {0xF1000400, 0x54FFFFE1, 0xD65F03C0};
#endif
  static void* const compiled = [&] {
    auto* page =
        static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    if (std::FILE* map = std::getenv("WRITE_PERF_MAP") != nullptr
                             ? std::fopen(("/tmp/perf-" + std::to_string(getpid()) + ".map").c_str(), "w")
                             : nullptr) {
      std::fprintf(map, "%lx %zx script: count down\n", reinterpret_cast<unsigned long>(page), sizeof code);
      std::fclose(map);
    }
    return page;
  }();
  FOR_MS(ms) reinterpret_cast<void (*)(long)>(compiled)(200'000);
}

/// The two plug-ins take turns at one address. With PLUGIN_COPY, each is first copied over that file.
STEP void run_plugin() {
  static int turn = 0;
  std::string path =
      std::string(std::getenv("PLUGINS")) + (turn++ % 2 == 0 ? "/libworker_first.so" : "/libworker_second.so");
  if (const char* copy = std::getenv("PLUGIN_COPY")) {
    std::vector<char> bytes(1 << 20);
    std::FILE *from = std::fopen(path.c_str(), "r"), *to = std::fopen((path = copy).c_str(), "w");
    if (from == nullptr || to == nullptr) std::abort();
    std::fwrite(bytes.data(), 1, std::fread(bytes.data(), 1, bytes.size(), from), to);
    std::fclose(from), std::fclose(to);
  }
  void* plugin = dlopen(path.c_str(), RTLD_NOW);
  reinterpret_cast<void (*)(double)>(dlsym(plugin, "run"))(ms);
  dlclose(plugin);
}

STEP void decode_audio() {
  BURN(ms);  // thread
}
STEP void join_decoder() {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread decoder(decode_audio);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  decoder.join();
}

/// With a frame pointer, and room of a size that the compiler cannot know.
STEP void wait_for_ever() {
  auto* files = static_cast<pollfd*>(alloca(static_cast<std::size_t>(ms)));
  poll(files, 0, -1);  // hang
}

STEP void update(const std::string& kind) {
  static const std::map<std::string, void (*)()> kinds = {{"code", nav::Mesh::rebuild},
                                                          {"inlined", load_mesh},
                                                          {"spread", load_level},
                                                          {"library", copy_buffers},
                                                          {"template", order_sprites},
                                                          {"sleep", wait_for_server},
                                                          {"short_sleeps", poll_sensors},
                                                          {"unrecorded_wait", wait_unseen},
                                                          {"page_faults", touch_pages},
                                                          {"deep", [] { descend(2000); }},
                                                          {"handler", raise_alarm},
                                                          {"fiber", switch_to_fiber},
                                                          {"jit", run_script},
                                                          {"plugin", run_plugin},
                                                          {"thread", join_decoder},
                                                          {"hang", wait_for_ever},
                                                          {"none", [] {}}};
  kinds.at(kind)();
}

int main(int count, char** arguments) {
  const long frames = std::strtol(arguments[1], nullptr, 10);
  ms = std::strtod(arguments[2], nullptr);
  for (long frame = 1; frame <= frames; ++frame) {
    draw_scene(2);
    if (frame % 10 == 0) update(arguments[3 + (frame / 10 - 1) % (count - 3)]);
    frametap_frame_mark();
  }
}
