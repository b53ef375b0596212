// A plug-in that links the scripted driver, for a host that does not.
#include <dlfcn.h>

#include "driver.h"

extern "C" {

const char* plugin_linked_call() { return glGetString(0); }

/// Only in the plug-in's own scope does either lookup find anything.
const char* plugin_default_lookup() {
  return reinterpret_cast<decltype(&glGetString)>(dlsym(RTLD_DEFAULT, "glGetString"))(0);
}
const char* plugin_next_lookup() {
  return reinterpret_cast<decltype(&glGetString)>(dlsym(RTLD_NEXT, "glGetString"))(0);
}
const char* plugin_other_lookups() {
  const bool found =
      dlsym(RTLD_DEFAULT, "driver_flush_count") != nullptr && dlsym(RTLD_NEXT, "driver_flush_count") != nullptr;
  return found ? "found" : "lost";
}
}
