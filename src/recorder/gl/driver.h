// The driver's own functions, for the recorder's use, and what a context offers for timing the GPU.
// The recorder never calls glGetError, which would clear the app's error, so it must make no call that the context's
// version lacks.
#pragma once

#include <cstdint>
#include <optional>

#include "recorder/core/abi.h"
#include "wire/functions.h"

namespace frametap::recorder {

/// The headers of desktop GL lack it.
inline constexpr unsigned gl_gpu_disjoint = 0x8FBB;

inline bool is_egl(wire::FunctionId function) { return wire::name_of(function)[0] == 'e'; }

/// Finds functions through the library that served a call of the app's.
/// eglGetProcAddress resets eglGetError, so use it only right after an EGL call that succeeded.
class DriverLookup {
 public:
  DriverLookup(wire::FunctionId function, const void* target);

  template <class Function>
  bool find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(address_of(name));
    return function != nullptr;
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  const void* target_;
  void* (*lookup_)(const char*);
};

/// The current context's version and extensions. Asking for them raises no GL error, if it is current for the first
/// time.
class Features {
 public:
  explicit Features(const DriverLookup& lookup);

  bool is_es = false;
  int version = 0;  ///< 33 for 3.3; 0 if the context gives none.

  [[nodiscard]] bool has_extension(const char* name) const;
  /// Whether an extension has this in its name, whoever its vendor is.
  [[nodiscard]] bool has_extension_like(const char* part) const;

 private:
  template <class Accept>
  bool in_any_list(Accept accept) const;

  const char* (*get_string_)(unsigned) = nullptr;
  const char* (*get_indexed_)(unsigned, unsigned) = nullptr;
  int extension_count_ = 0;
};

struct TimerDriver {
  void (*gen_queries)(int, unsigned*);
  void (*delete_queries)(int, const unsigned*);
  void (*query_counter)(unsigned, unsigned);
  void (*get_query_uint)(unsigned, unsigned, unsigned*);
  void (*get_query_uint64)(unsigned, unsigned, std::uint64_t*);
  void (*get_integer)(unsigned, int*);
  void (*get_integer64)(unsigned, std::int64_t*);  ///< Null on GLES 2.
  void (*bind_buffer)(unsigned, unsigned);         ///< This and the next are null without query buffers.
  unsigned char (*is_buffer)(unsigned);
  void* (*fence_sync)(unsigned, unsigned);  ///< This and the next are null except on llvmpipe with --gpu shaders.
  void (*delete_sync)(void*);
  unsigned bits;
  bool has_disjoint_flag;
  bool is_mesa;
  bool is_llvmpipe;
  bool is_software;
  bool is_tiling;
  bool stamps_each_tile;    ///< A timestamp is written once for each tile, so only a batch's last is right.
  bool may_queue_presents;  ///< The next GL command after a present may then have to wait for it.
  bool waits_when_asked;    ///< Even the question whether a result is available waits for it.
};

/// The swap interval that the driver of the latest context uses, given what the app has asked for. Users override that
/// with the driver's variables.
std::int64_t swap_interval_in_force(std::optional<std::int64_t> asked);

/// For a context that is current for the first time. It is then neither lost nor between glBegin and glEnd, so these
/// questions cannot raise a GL error. Tells the collector the device and, if `timer` is wanted and cannot be had, why.
bool examine_context(const DriverLookup& lookup, TimerDriver* timer);

}  // namespace frametap::recorder
