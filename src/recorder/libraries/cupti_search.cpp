// Finds the CUPTI that goes with the app, and subscribes to it.
#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/libraries/cupti.h"
#include "recorder/loader/next_symbol.h"

namespace frametap::recorder {
namespace {

/// Calls `visit` with each match, the last in order first, until it returns true.
template <class Visit>
bool any_match(const char* pattern, Visit visit) {
  glob_t matches{};
  bool is_done = false;
  if (glob(pattern, 0, nullptr, &matches) == 0) {
    for (std::size_t left = matches.gl_pathc; left > 0 && !is_done; --left) is_done = visit(matches.gl_pathv[left - 1]);
  }
  globfree(&matches);
  return is_done;
}

/// On a Jetson, CUPTI is root's up to CUDA 12. From 13 it crashes unless it may open the GPU's nodes for profiling.
bool may_use(const Cupti& found) {
  if (recording.settings.is_jetson == 0 || geteuid() == 0) return true;
  constexpr unsigned cuda_13 = 130000;
  unsigned version = 0;
  found.call("cuptiGetVersion", &version);
  return version >= cuda_13 &&
         !any_match("/dev/nvgpu/*/prof*", [](const char* node) { return access(node, R_OK | W_OK) != 0; });
}

class CuptiSearch {
 public:
  explicit CuptiSearch(CuptiCallback* callback) : callback_(callback) {}

  std::optional<Cupti> run() {
    const char* chosen = find_variable(environ, "FRAMETAP_CUPTI");
    if (chosen != nullptr && *chosen != '\0') {
      copy_text(details_, chosen);
      try_library(chosen);
    } else {
      search();
    }
    if (!found_) store_text(wire::Topic::no_cupti, {reason_, details_});
    return found_;
  }

 private:
  static Module loaded(const char* prefix) {
    return find_module(
        [prefix](const Module& module) { return after_prefix(base_name(module.path), prefix) != nullptr; });
  }

  void search() {
    // Two copies must not both be in use.
    if (const Module own = loaded("libcupti"); own.exists()) return void(try_library(own.path));
    if (const Module runtime = loaded("libcudart"); runtime.exists()) {
      const auto folder = static_cast<std::size_t>(base_name(runtime.path) - runtime.path);
      // A toolkit and CUDA 13's wheels have it beside the runtime, and older wheels in a folder of its own.
      for (const char* rest :
           {"libcupti.so.*", "../../cuda_cupti/lib/libcupti.so.*", "../extras/CUPTI/lib64/libcupti.so.*"}) {
        if (try_matches(runtime.path, folder, rest)) return;
      }
    }
    for (const char* name : {"libcupti.so", "libcupti.so.13", "libcupti.so.12"}) {
      if (try_library(name)) return;
    }
    const char* home = find_variable(environ, "CUDA_HOME");
    for (const char* toolkit : {home != nullptr ? home : "/opt/cuda", "/usr/local/cuda", "/usr/local/cuda-*", "/usr"}) {
      for (const char* rest :
           {"/extras/CUPTI/lib64/libcupti.so.*", "/lib*/libcupti.so.*", "/lib/*-linux-gnu/libcupti.so.*"}) {
        if (try_matches(toolkit, length_until(toolkit), rest)) return;
      }
    }
  }

  bool try_matches(const char* folder, std::size_t length, const char* rest) {
    char pattern[4096] = "";
    if (length + length_until(rest) >= sizeof pattern) return false;
    copy_bytes(pattern, folder, length);
    copy_bytes(pattern + length, rest, length_until(rest));
    return any_match(pattern, [this](const char* path) { return try_library(path); });
  }

  /// Returns whether the search is over. One that is too new for the driver does not end it.
  bool try_library(const char* path) {
    void* handle = next_dlopen.as<decltype(dlopen)>()(path, RTLD_LAZY | RTLD_NODELETE);
    if (handle == nullptr) return dlerror(), false;
    Cupti candidate{Module(*static_cast<const link_map*>(handle))};
    const int error = may_use(candidate) ? candidate.call("cuptiSubscribe", &candidate.subscriber, callback_, nullptr)
                                         : cupti::lacks_privilege;
    if (error == 0) return found_ = candidate, true;
    reason_ = error == cupti::lacks_privilege  ? wire::no_cupti::needs_privilege
              : error == cupti::has_subscriber ? wire::no_cupti::other_tool
                                               : wire::no_cupti::failed;
    char file[sizeof details_ - 32];
    copy_text(file, candidate.library.path);
    copy_text(details_, file);
    copy_bytes(details_ + length_until(details_), " gives error ", sizeof " gives error");
    append_number(details_, error < 0 ? 0 : error);
    return reason_ != wire::no_cupti::failed;
  }

  CuptiCallback* callback_;
  std::optional<Cupti> found_;
  const char* reason_ = wire::no_cupti::not_found;
  char details_[512] = "libcupti.so";
};

}  // namespace

std::optional<Cupti> subscribe_to_cupti(CuptiCallback* callback) { return CuptiSearch(callback).run(); }

}  // namespace frametap::recorder
