// Finds symbols in the loaded libraries by reading their ELF tables. Unlike dlsym, this allocates nothing and leaves
// the app's dlerror as it was.
#pragma once

#include <link.h>

#include <cstdint>

namespace frametap::recorder {

struct Module {
  std::uintptr_t bias = 0;
  const ElfW(Dyn) * dynamic = nullptr;
  const char* path = "";
  std::uintptr_t code_begin = 0;  ///< The span of its executable segments; empty if made from a link_map.
  std::uintptr_t code_end = 0;

  Module() = default;
  explicit Module(const link_map& map) : bias(map.l_addr), dynamic(map.l_ld), path(map.l_name) {}
  explicit Module(const dl_phdr_info& info);

  /// The function that this module defines under `name`, or null. With no `version`, the one that dlsym would find.
  [[nodiscard]] void* definition(const char* name, const char* version = nullptr) const;
  [[nodiscard]] bool imports(const char* name) const;

  [[nodiscard]] bool has_code_at(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - code_begin < code_end - code_begin;
  }
  [[nodiscard]] bool exists() const { return dynamic != nullptr; }
  [[nodiscard]] bool is_recorder() const { return dynamic == _DYNAMIC; }
  [[nodiscard]] bool is_main_program() const { return exists() && path[0] == '\0'; }
};

/// dl_iterate_phdr, kept apart from fork: a child that inherited its lock would hang on its next dlopen or lookup.
int walk_modules(int (*visit)(dl_phdr_info*, std::size_t, void*), void* data);
void hold_walks_before_fork();
void allow_walks_in_parent();
void allow_walks_in_child();

/// The first loaded module, in load order, that `accept` returns true for.
template <class Accept>
Module find_module(Accept accept) {
  struct Search {
    Accept& accept;
    Module found;
  } search{accept, {}};
  walk_modules(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& state = *static_cast<Search*>(data);
        const Module module(*info);
        if (!module.exists() || !state.accept(module)) return 0;
        state.found = module;
        return 1;
      },
      &search);
  return search.found;
}

inline Module module_with_code_at(const void* address) {
  return find_module([address](const Module& module) { return module.has_code_at(address); });
}

/// A program that names a variable of a library may have a copy of it, which is then the one in use.
void* variable_in_use(const Module& module, const char* name);

/// Whether `address` is in a library's data, such as a function pointer that is named like the function.
bool is_data_address(const void* address);

/// Notes which modules the process started with. They form the global scope and are never unloaded.
/// Must run before the first dlopen; later calls do nothing.
void note_startup_modules();
bool is_startup_module(const Module& module);
/// The file that the recorder was loaded from. It takes no lock.
const char* recorder_path();

/// What dlsym(RTLD_NEXT) would find among the start-up modules, if called from the module with this dynamic section.
/// Takes no lock, so it is safe in a signal handler.
void* find_after(const ElfW(Dyn) * module, const char* name, const char* version = nullptr);

/// The C library's own function, past every interposer.
void* find_in_c_library(const char* name);

}  // namespace frametap::recorder
