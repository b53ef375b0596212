#include "recorder/display/page_flips.h"

#include <drm.h>

#include <atomic>
#include <utility>

#include "recorder/core/strings.h"
#include "recorder/display/kms.h"
#include "recorder/display/spin_lock.h"
#include "recorder/os/device_waits.h"
#include "recorder/os/os_call.h"

namespace frametap::recorder {
namespace {

struct FrameOfSurface {
  std::uint64_t surface;
  std::int64_t frame;   ///< 0 if there is none.
  std::uint64_t order;  ///< Counts up.
};

struct Flip {
  FrameOfSurface content;
  std::uint64_t user_data;
  std::uint32_t crtc;  ///< 0 in an atomic commit, where only the event tells.
};

struct Crtc {
  std::uint32_t id;
  std::int64_t refresh;
};

struct Flips {
  std::uint64_t order;
  FrameOfSurface ready[8];
  Flip pending[16];  ///< A place is free if its order is 0.
  Crtc crtcs[8];
};
constinit Flips flips{};
constinit SpinLock flips_lock;
constinit std::atomic<int> device{-1};

/// The item that `accept` takes and that has the lowest order, or null.
template <class T, std::size_t Size, class Order, class Accept>
T* oldest(T (&items)[Size], Order order, Accept accept) {
  T* found = nullptr;
  for (T& item : items) {
    if (accept(item) && (found == nullptr || order(item) < order(*found))) found = &item;
  }
  return found;
}

std::uint64_t order_of_flip(const Flip& flip) { return flip.content.order; }
std::uint64_t order_of_frame(const FrameOfSurface& frame) { return frame.order; }

void note_flip(int descriptor, FlipEvent event, std::uint64_t surface, std::int64_t frame) {
  device.store(descriptor);
  *oldest(flips.pending, order_of_flip, [](const Flip&) { return true; }) = {
      {surface, frame, ++flips.order}, event.user_data, event.crtc};
}

std::int64_t refresh_of(int descriptor, std::uint32_t id) {
  Crtc& crtc = flips.crtcs[id % 8];
  if (crtc.id != id) crtc = {id, refresh_of_crtc(descriptor, id)};
  return crtc.refresh;
}

void take_event(int descriptor, const drm_event_vblank& event) {
  Flip* flip = oldest(flips.pending, order_of_flip, [&event](const Flip& f) {
    return f.content.order != 0 && f.user_data == event.user_data &&
           (f.crtc == 0 || event.crtc_id == 0 || f.crtc == event.crtc_id);
  });
  if (flip == nullptr) return;
  flip->content.order = 0;
  if (flip->content.frame == 0) return;
  const std::int64_t refresh = refresh_of(descriptor, flip->crtc != 0 ? flip->crtc : event.crtc_id);
  const std::int64_t shown = std::int64_t{event.tv_sec} * 1'000'000'000 + std::int64_t{event.tv_usec} * 1000;
  // Some versions of NVIDIA's driver leave the time out.
  if (shown == 0) return store_note(now(), wire::RefreshRate{flip->content.surface, refresh});
  const std::int64_t age = read_system_clock(CLOCK_MONOTONIC) - shown;
  store_note(now(), wire::Showing{flip->content.surface, flip->content.frame, age, refresh,
                                  wire::ShowingSource::page_flip, 0});
}

void take_events(int descriptor, const char* bytes, long length) {
  for (drm_event_vblank event{}; length >= static_cast<long>(sizeof event);) {
    copy_bytes(&event, bytes, sizeof event);
    if (event.base.length < sizeof event.base) return;
    if (event.base.type == DRM_EVENT_FLIP_COMPLETE) take_event(descriptor, event);
    bytes += event.base.length;
    length -= event.base.length;
  }
}

[[gnu::always_inline]] inline Word read_through(NextSymbol& next, Word file, Word buffer, Word size, Word room) {
  const Word result = os_call<OsUse::read>(wire::read_id, next, file, buffer, size, room);
  const auto descriptor = static_cast<int>(file);
  if (descriptor == device.load(std::memory_order_relaxed) && static_cast<long>(result) > 0 && recording_is_on()) {
    note_wait_for_flip();
    flips_lock.run([&] { take_events(descriptor, reinterpret_cast<const char*>(buffer), static_cast<long>(result)); });
  }
  return result;
}

}  // namespace

void offer_for_page_flip(std::uint64_t surface, std::int64_t frame) {
  flips_lock.run([&] {
    FrameOfSurface* place = oldest(flips.ready, order_of_frame, [surface](auto& f) { return f.surface == surface; });
    if (place == nullptr) place = oldest(flips.ready, order_of_frame, [](auto&) { return true; });
    *place = {surface, frame, ++flips.order};
  });
}

void expect_flip_of_offered_frame(int descriptor, FlipEvent event) {
  flips_lock.run([&] {
    // With several outputs, apps flip in the order in which they swapped.
    FrameOfSurface* ready = oldest(flips.ready, order_of_frame, [](auto& frame) { return frame.frame != 0; });
    note_flip(descriptor, event, ready != nullptr ? ready->surface : 0,
              ready != nullptr ? std::exchange(ready->frame, 0) : 0);
  });
}

void expect_flip(int descriptor, FlipEvent event, std::uint64_t surface, std::int64_t frame) {
  flips_lock.run([&] { note_flip(descriptor, event, surface, frame); });
}

FRAMETAP_EXPORT Word frametap_read(Word file, Word buffer, Word size) asm("read");
Word frametap_read(Word file, Word buffer, Word size) {
  static constinit NextSymbol next{"read"};
  return read_through(next, file, buffer, size, 0);
}

FRAMETAP_EXPORT Word frametap_checked_read(Word file, Word buffer, Word size, Word room) asm("__read_chk");
Word frametap_checked_read(Word file, Word buffer, Word size, Word room) {
  static constinit NextSymbol next{"__read_chk"};
  return read_through(next, file, buffer, size, room);
}

}  // namespace frametap::recorder
