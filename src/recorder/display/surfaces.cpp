#include "recorder/display/surfaces.h"

namespace frametap::recorder {
namespace {

/// Entries are never removed.
constexpr std::size_t table_size = 4096;
constexpr std::size_t most_probes = 32;
constinit std::atomic<Word> handles[table_size]{};
constinit Surface surfaces[table_size]{};

/// No handle has the top bit set.
constinit std::atomic<std::uint64_t> last_identity{std::uint64_t{1} << 63};

void reset(Surface& surface, std::uint64_t identity) {
  surface.presents = 0;
  surface.was_announced = false;
  surface.platform = wire::Platform::unknown;
  surface.window = 0;
  surface.swap_interval = 1;
  surface.has_swap_interval = false;
  surface.was_asked_for_sync_values = false;
  surface.get_sync_values = nullptr;
  surface.identity = identity;
}

}  // namespace

Surface* find_surface(Word handle) {
  for (std::size_t attempt = 0; attempt < most_probes && handle != 0; ++attempt) {
    const std::size_t index = ((handle * 0x9E3779B97F4A7C15 >> 40) + attempt) % table_size;
    Word found = handles[index].load();
    if (found == 0 && handles[index].compare_exchange_strong(found, handle)) {
      reset(surfaces[index], handle);
      return &surfaces[index];
    }
    if (found != handle) continue;
    // Another thread may be about to set it up.
    std::uint64_t unset = 0;
    if (surfaces[index].identity.load() == 0) surfaces[index].identity.compare_exchange_strong(unset, handle);
    return &surfaces[index];
  }
  return nullptr;
}

std::span<Surface> all_surfaces() { return surfaces; }

std::uint64_t new_surface_identity() { return ++last_identity; }

Surface* renew_surface(Word handle) {
  Surface* surface = find_surface(handle);
  if (surface != nullptr) reset(*surface, new_surface_identity());
  return surface;
}

}  // namespace frametap::recorder
