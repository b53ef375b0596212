// A library that is loaded only when it is needed, so that frametap runs on machines that lack it.
#pragma once

#include <dlfcn.h>

namespace frametap::inline system {

/// It stays loaded.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file) : handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {}

  template <class Pointer>
  Pointer find(const char* name) {
    void* found = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
    is_whole_ = is_whole_ && found != nullptr;
    return reinterpret_cast<Pointer>(found);
  }

  /// Whether everything that was looked for was found.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

 private:
  void* handle_;
  bool is_whole_ = true;
};

/// Declares a member that has the name and the type of something in `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FRAMETAP_IMPORT(library, name) decltype(&::name) name = library.find<decltype(&::name)>(#name)

}  // namespace frametap::inline system
