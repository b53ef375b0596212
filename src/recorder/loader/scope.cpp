#include "recorder/loader/scope.h"

#include <dlfcn.h>

#include "recorder/loader/modules.h"
#include "recorder/loader/next_symbol.h"

namespace frametap::recorder {
namespace {

void* quiet_dlsym(void* handle, const char* name) {
  void* found = next_dlsym.as<decltype(dlsym)>()(handle, name);
  if (found == nullptr) dlerror();
  // Not a tail call: RTLD_NEXT must count from the recorder.
  asm volatile("" ::: "memory");
  return found;
}

/// Searches a plug-in and the libraries that it needs.
void* find_in_scope_of(const Module& module, const char* name) {
  if (!module.exists() || module.is_main_program()) return nullptr;
  void* handle = next_dlopen.as<decltype(dlopen)>()(module.path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    dlerror();
    return nullptr;
  }
  void* found = quiet_dlsym(handle, name);
  next_dlclose.as<decltype(dlclose)>()(handle);
  return found;
}

}  // namespace

void* find_for_linked_call(const char* name, const void* caller) {
  void* first = nullptr;
  bool passed_recorder = false;
  const Module second = find_module([&](const Module& module) {
    void* found = passed_recorder ? module.definition(name) : nullptr;
    passed_recorder = passed_recorder || module.is_recorder();
    if (first == nullptr) first = found;
    return found != nullptr && found != first;
  });
  if (!second.exists()) return first;

  // Only the dynamic linker knows which plug-ins were opened with RTLD_GLOBAL, and what each one needs.
  if (void* global = quiet_dlsym(RTLD_NEXT, name)) return global;
  if (void* own = find_in_scope_of(module_with_code_at(caller), name)) return own;
  // After a tail call, `caller` is not in the library that linked the function.
  void* importers = find_in_scope_of(find_module([name](const Module& m) { return m.imports(name); }), name);
  return importers != nullptr ? importers : first;
}

void* find_for_dlsym(void* handle, const char* name, const void* caller) {
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) return quiet_dlsym(handle, name);
  const Module asker = module_with_code_at(caller);
  if (handle == RTLD_DEFAULT) {
    void* global = quiet_dlsym(RTLD_DEFAULT, name);
    return global != nullptr ? global : find_in_scope_of(asker, name);
  }
  if (void* next = find_after(asker.dynamic, name)) {
    dlerror();  // A dlsym that succeeds clears any earlier error.
    return next;
  }
  if (is_startup_module(asker)) {
    // What is left of its scope are the libraries opened with RTLD_GLOBAL, and those come after the recorder too.
    return find_after(_DYNAMIC, name) == nullptr ? quiet_dlsym(RTLD_NEXT, name) : nullptr;
  }
  return asker.definition(name) == nullptr ? find_in_scope_of(asker, name) : nullptr;
}

}  // namespace frametap::recorder
