// Ties an entry point of ours to the real function behind it.
//
// A name may have several real functions at once: one in each of two drivers, or an interposer's and the driver's.
// Each gets an entry point of its own, so a call always goes where it would have gone without the recorder.
#pragma once

#include <atomic>
#include <cstdint>

#include "wire/functions.h"

namespace frametap::recorder {

struct Binding {
  /// A bit of `call_class`, once the binding is made and timing by the counter is wanted. Until then no call is hot.
  std::atomic<std::uint8_t> call_class;
  std::atomic<std::uint64_t> tag;  ///< wire::tag(wire::Kind::call, function)
  std::atomic<void*> target;       ///< Stored last, with release.
};

/// Those of the exported functions, by FunctionId. Each is bound at its first call.
[[gnu::visibility("hidden")]] extern Binding linked_bindings[wire::opengl_function_count];

/// The binding that serves a call to `entered` from `caller`. Its target is null if no library has the function.
Binding& resolve(Binding& entered, const void* caller);

/// The entry point to give an app that looked up `name` and would have got `real`.
void* entry_point_for(const char* name, void* real);

bool is_graphics_function(const char* name);

/// Whether `address` is in a library that graphics calls go to: a driver, an interposer, or the recorder.
bool is_provider_code(const void* address);

/// After a dlclose, plug-ins' calls are looked up afresh.
void forget_plugin_bindings();

}  // namespace frametap::recorder
