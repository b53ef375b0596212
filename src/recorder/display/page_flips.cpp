#include "recorder/display/page_flips.h"

#include <drm.h>

#include <atomic>

#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/os/os_call.h"

namespace frametap::recorder {
namespace {

constinit NextSymbol next_ioctl{"ioctl"};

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
constinit std::atomic<bool> is_busy{false};
constinit std::atomic<bool> has_frames{false};
constinit std::atomic<int> device{-1};

/// Gives up rather than wait for long: the holder may be the code that a signal handler interrupted.
template <class Action>
void with_flips(Action action) {
  const OwnWork work;
  for (int tries = 0; is_busy.exchange(true); ++tries) {
    if (tries == 100) return;
    system_call(SYS_sched_yield);
  }
  action();
  is_busy.store(false);
}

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

/// Reads a request that the kernel has accepted. False if it is no flip that sends an event.
bool read_request(std::uint32_t request, Word argument, Flip& flip) {
  if (request == DRM_IOCTL_MODE_PAGE_FLIP) {
    const auto& legacy = *reinterpret_cast<const drm_mode_crtc_page_flip*>(argument);
    flip = {{}, legacy.user_data, legacy.crtc_id};
    return (legacy.flags & DRM_MODE_PAGE_FLIP_EVENT) != 0;
  }
  const auto& atomic = *reinterpret_cast<const drm_mode_atomic*>(argument);
  flip = {{}, atomic.user_data, 0};
  return (atomic.flags & DRM_MODE_PAGE_FLIP_EVENT) != 0;
}

void note_flip(int descriptor, Flip flip) {
  device.store(descriptor);
  // With several outputs, apps flip in the order in which they swapped.
  if (FrameOfSurface* ready = oldest(flips.ready, order_of_frame, [](auto& frame) { return frame.frame != 0; })) {
    flip.content = *ready;
    ready->frame = 0;
  }
  flip.content.order = ++flips.order;
  *oldest(flips.pending, order_of_flip, [](const Flip&) { return true; }) = flip;
}

std::int64_t refresh_of(int descriptor, std::uint32_t id) {
  Crtc& crtc = flips.crtcs[id % 8];
  if (crtc.id == id) return crtc.refresh;
  drm_mode_crtc state{};
  state.crtc_id = id;
  const drm_mode_modeinfo& mode = state.mode;
  crtc = {id, 0};
  if (next_ioctl.as<int(int, unsigned long, ...)>()(descriptor, DRM_IOCTL_MODE_GETCRTC, &state) == 0 &&
      mode.clock != 0) {
    // The clock is in kilohertz.
    crtc.refresh = std::int64_t{mode.htotal} * mode.vtotal * 1'000'000 / mode.clock;
    if ((mode.flags & DRM_MODE_FLAG_INTERLACE) != 0) crtc.refresh /= 2;
    if ((mode.flags & DRM_MODE_FLAG_DBLSCAN) != 0) crtc.refresh *= 2;
  }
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
  const Word result = os_call(wire::read_id, next, file, buffer, size, room);
  const auto descriptor = static_cast<int>(file);
  if (descriptor == device.load(std::memory_order_relaxed) && static_cast<long>(result) > 0 && recording_is_on()) {
    with_flips([&] { take_events(descriptor, reinterpret_cast<const char*>(buffer), static_cast<long>(result)); });
  }
  return result;
}

}  // namespace

void offer_for_page_flip(std::uint64_t surface, std::int64_t frame) {
  has_frames.store(true, std::memory_order_relaxed);
  with_flips([&] {
    FrameOfSurface* place = oldest(flips.ready, order_of_frame, [surface](auto& f) { return f.surface == surface; });
    if (place == nullptr) place = oldest(flips.ready, order_of_frame, [](auto&) { return true; });
    *place = {surface, frame, ++flips.order};
  });
}

FRAMETAP_EXPORT Word frametap_ioctl(Word file, Word request, Word argument) asm("ioctl");
Word frametap_ioctl(Word file, Word request, Word argument) {
  const Word result = os_call(wire::ioctl_id, next_ioctl, file, request, argument);
  const auto number = static_cast<std::uint32_t>(request);
  if ((number == DRM_IOCTL_MODE_PAGE_FLIP || number == DRM_IOCTL_MODE_ATOMIC) && static_cast<int>(result) == 0 &&
      has_frames.load(std::memory_order_relaxed) && recording_is_on()) {
    if (Flip flip{}; read_request(number, argument, flip)) with_flips([&] { note_flip(static_cast<int>(file), flip); });
  }
  return result;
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
