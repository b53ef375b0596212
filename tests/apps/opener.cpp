// A library that opens another through its own RUNPATH and its own $ORIGIN.
#include <dlfcn.h>

namespace {

const char* greet(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) return dlerror();
  const bool found = dlsym(library, "tucked_away_greeting") != nullptr;
  dlclose(library);
  return found ? "found" : "lost";
}

}  // namespace

extern "C" const char* open_by_runpath() { return greet("libtucked_away.so"); }
extern "C" const char* open_by_origin() { return greet("$ORIGIN/../apps/tucked/libtucked_away.so"); }
