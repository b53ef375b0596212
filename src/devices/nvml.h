// NVIDIA's management library, which is loaded at run time.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "system/shared_library.h"

namespace frametap::inline devices {

class Nvml {
 public:
  using Handle = void*;

  [[nodiscard]] bool is_installed() { return library_.find<void*>("nvmlInit_v2") != nullptr; }

  /// False if it fails, or the library lacks it.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) {
    auto* function = library_.find<int (*)(Arguments...)>(name);
    return function != nullptr && function(arguments...) == 0;
  }

  std::vector<Handle> open() {
    auto* initialize = library_.find<int (*)()>("nvmlInit_v2");
    if (initialize == nullptr) fail("libnvidia-ml.so.1 is not installed");
    if (const int error = initialize()) {
      auto* describe = library_.find<const char* (*)(int)>("nvmlErrorString");
      fail("it does not start: {}", describe != nullptr ? describe(error) : std::to_string(error));
    }
    unsigned count = 0;
    call("nvmlDeviceGetCount_v2", &count);
    std::vector<Handle> all;
    for (unsigned index = 0; index < count; ++index) {
      if (Handle gpu = nullptr; call("nvmlDeviceGetHandleByIndex_v2", index, &gpu)) all.push_back(gpu);
    }
    return all;
  }

  template <class... Arguments>
  std::string text(const char* name, Arguments... arguments) {
    char buffer[128] = "";
    return call(name, arguments..., +buffer, unsigned{sizeof buffer}) ? text_of(buffer) : "";
  }

 private:
  SharedLibrary library_{"libnvidia-ml.so.1"};
};

}  // namespace frametap::inline devices
