// The app's surfaces. A new one is told from a destroyed one whose handle it has been given.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "recorder/core/abi.h"
#include "wire/notes.h"

namespace frametap::recorder {

struct Surface {
  std::atomic<std::uint64_t> identity;  ///< Unique in the process.
  std::atomic<std::int64_t> presents;
  std::atomic<bool> was_announced;
  wire::Platform platform;
  std::atomic<Word> window;  ///< An X window, or a wl_surface that still exists.
  const void* window_owner;  ///< What the driver has noted in the wl_egl_window.
  Word display;
  std::int64_t swap_interval;
  bool has_swap_interval;  ///< The app's or the driver's, and not an assumed one.
  bool was_asked_for_sync_values;
  void* get_sync_values;  ///< Null if the driver has none.
};

/// The state of the surface that has this handle now, made if need be. Null for the handle 0, or if the table is full.
Surface* find_surface(Word handle);

/// The same, with the state of a surface that has just been created.
Surface* renew_surface(Word handle);

/// For a surface whose state is kept elsewhere.
std::uint64_t new_surface_identity();

/// The table, with its unused places.
std::span<Surface> all_surfaces();

/// The handle itself where there is no state.
inline std::uint64_t identity_of(const Surface* surface, Word handle) {
  return surface != nullptr ? surface->identity.load() : handle;
}

}  // namespace frametap::recorder
