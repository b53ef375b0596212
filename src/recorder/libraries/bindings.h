// Ties the entry points of the other libraries to the real functions behind them. Listed functions have the first
// bindings. The rest are a pool, for what an app looks up and for what plug-ins bring along.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "recorder/annotations/names.h"
#include "recorder/core/system_call.h"
#include "recorder/libraries/functions.h"

namespace frametap::recorder {

struct alignas(32) LibraryBinding {
  std::atomic<std::uint64_t> hot_tag;  ///< As in the call's record, once it needs only timing by the counter.
  std::atomic<void*> target;           ///< Stored last, with release.
  const LibraryFunction* function;
  Token name;
  bool is_traced;
  std::atomic<bool> is_taken;
};

[[gnu::visibility("hidden")]] extern LibraryBinding library_bindings[library_function_count + pooled_bindings];

inline bool traces(wire::Library library) { return recording_is_on() && recording.settings.libraries.has(library); }

Token library_name(wire::Annotation kind, const char* text, const char* source = "");

/// The binding that serves a call to a listed function from `caller`. Its target is null if no library has the
/// function.
LibraryBinding& resolve_listed(std::uint32_t index, const void* caller);

/// Whether `symbol` is that of a function of a library that is traced.
bool is_library_function(const char* symbol);

/// The entry point to give an app that looked up `symbol` and would have got `real`.
void* library_entry_for(const char* symbol, void* real);

/// An entry point that calls `real` as this function. It is `real` itself if the pool is full.
void* pooled_entry(const LibraryFunction& function, Token name, void* real);

/// After a dlclose, plug-ins' calls are looked up afresh.
void forget_library_plugins();

}  // namespace frametap::recorder
