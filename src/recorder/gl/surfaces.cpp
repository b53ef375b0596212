#include "recorder/gl/surfaces.h"

#include <atomic>

namespace frametap::recorder {
namespace {

struct Surface {
  std::atomic<Word> handle;
  std::atomic<std::uint64_t> identity;
};

/// Entries are never removed. Once a handle finds no place, it is its own identity, as an X window's always is.
constexpr std::size_t table_size = 4096;
constexpr std::size_t most_probes = 32;
constinit Surface surfaces[table_size]{};

/// No handle has the top bit set.
constinit std::atomic<std::uint64_t> last_identity{std::uint64_t{1} << 63};

Surface& probe(Word handle, std::size_t attempt) {
  return surfaces[((handle * 0x9E3779B97F4A7C15 >> 40) + attempt) % table_size];
}

}  // namespace

void note_new_surface(Word handle) {
  for (std::size_t attempt = 0; attempt < most_probes; ++attempt) {
    Surface& surface = probe(handle, attempt);
    Word found = 0;
    if (surface.handle.compare_exchange_strong(found, handle) || found == handle) {
      return surface.identity.store(++last_identity);
    }
  }
}

std::uint64_t surface_identity(Word handle) {
  for (std::size_t attempt = 0; attempt < most_probes; ++attempt) {
    const Surface& surface = probe(handle, attempt);
    const Word found = surface.handle.load();
    if (found == 0) break;
    if (found == handle) return surface.identity.load();
  }
  return handle;
}

}  // namespace frametap::recorder
