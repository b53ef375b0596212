// Runs 40 updates. As Omniverse's Kit does, it loads Tracy only if its own command line has the setting for that.
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  void (*update)() = [] {};
  for (int i = 1; i < argc; ++i) {
    std::puts(argv[i]);
    if (std::string_view(argv[i]) == "--/app/profilerBackend=tracy")
      update = reinterpret_cast<void (*)()>(dlsym(dlopen("libkit_profiler.so", RTLD_NOW), "update"));
  }
  for (int i = 0; i < 40; ++i) update();
}
