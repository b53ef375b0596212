// The function that a wrapper stands in front of: the C library's, or another interposer's.
#pragma once

#include <atomic>

namespace frametap::recorder {

class NextSymbol {
 public:
  constexpr explicit NextSymbol(const char* name, const char* version = nullptr) : name_(name), version_(version) {}

  [[nodiscard]] void* address() {
    void* known = address_.load(std::memory_order_relaxed);
    return known != nullptr ? known : find();
  }

  template <class Function>
  [[nodiscard]] Function* as() {
    return reinterpret_cast<Function*>(address());
  }

 private:
  [[gnu::cold]] void* find();

  const char* name_;
  const char* version_;
  std::atomic<void*> address_{nullptr};
};

// For the recorder's own use: calling them by name would reach our wrappers.
inline constinit NextSymbol next_dlopen{"dlopen"};
inline constinit NextSymbol next_dlsym{"dlsym"};
inline constinit NextSymbol next_dlclose{"dlclose"};
inline constinit NextSymbol next_pthread_create{"pthread_create"};

}  // namespace frametap::recorder
