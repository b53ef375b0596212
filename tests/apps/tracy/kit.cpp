// Runs 40 updates. As Omniverse's Kit does, it loads Tracy only if its own command line has the setting for that.
// With --gpu, each update takes 10 ms and has 1 ms of GPU work, except for the 20th, which has 4 ms.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  std::for_each(argv + 1, argv + argc, std::puts);
  const auto has = [&](std::string_view word) { return std::find(argv + 1, argv + argc, word) != argv + argc; };
  if (!has("--/app/profilerBackend=tracy")) return 0;
  void* plugin = dlopen("libkit_profiler.so", RTLD_NOW | (has("--deep-bind") ? RTLD_DEEPBIND : 0));
  const auto update = reinterpret_cast<void (*)(int, int, int)>(dlsym(plugin, "update"));
  const int has_mask = has("--/app/profilerMask=1") ? 1 : 0;
  for (int frame = 1; frame <= 40; ++frame)
    has("--gpu") ? update(10'000, frame == 20 ? 4000 : 1000, has_mask) : update(0, 0, has_mask);
}
