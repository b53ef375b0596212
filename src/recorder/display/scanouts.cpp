#include "recorder/display/scanouts.h"

#include <drm.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "recorder/core/frame_end.h"
#include "recorder/core/thread_marks.h"
#include "recorder/display/kms.h"
#include "recorder/display/native.h"
#include "recorder/display/page_flips.h"
#include "recorder/display/spin_lock.h"
#include "recorder/display/surfaces.h"
#include "recorder/libraries/v4l2.h"
#include "recorder/os/device_waits.h"
#include "recorder/os/os_call.h"

namespace frametap::recorder {
namespace {

/// Apps set a mode once when they start and once when they end, so fewer requests than this are no stream of frames.
constexpr std::int64_t fewest_frames = 3;

struct Update {
  std::uint32_t object = 0;  ///< The plane or the CRTC whose frames these are.
  std::uint32_t crtc = 0;    ///< 0 if the request does not say.
  std::optional<FlipEvent> event;
};

struct Scanout {
  int descriptor;
  std::uint32_t object;
  std::uint64_t surface;  ///< 0 if the place is free.
  std::int64_t frames;
  struct {
    wire::Ticks start;
    wire::Ticks end;
  } first[fewest_frames];
};

constinit Scanout scanouts[32]{};
constinit SpinLock scanouts_lock;
constinit std::atomic<KmsClient> kms_client{KmsClient::app_alone};

bool is_mode_request(std::uint32_t request) {
  return _IOC_TYPE(request) == DRM_IOCTL_BASE && _IOC_NR(request) >= _IOC_NR(DRM_IOCTL_MODE_GETRESOURCES) &&
         _IOC_NR(request) <= _IOC_NR(DRM_IOCTL_MODE_ATOMIC) &&
         // Buffers may come from another device than the display's.
         (_IOC_NR(request) < _IOC_NR(DRM_IOCTL_MODE_CREATE_DUMB) ||
          _IOC_NR(request) > _IOC_NR(DRM_IOCTL_MODE_DESTROY_DUMB));
}

/// Reads a request that the kernel has accepted. Nothing if it shows no buffer.
std::optional<Update> read_update(std::uint32_t request, Word argument) {
  const auto event_of = [](std::uint32_t flags, FlipEvent event) {
    return (flags & DRM_MODE_PAGE_FLIP_EVENT) != 0 ? std::optional(event) : std::nullopt;
  };
  if (const auto* flip = reinterpret_cast<const drm_mode_crtc_page_flip*>(argument);
      request == DRM_IOCTL_MODE_PAGE_FLIP)
    return Update{flip->crtc_id, flip->crtc_id, event_of(flip->flags, {flip->user_data, flip->crtc_id})};
  if (const auto* plane = reinterpret_cast<const drm_mode_set_plane*>(argument);
      request == DRM_IOCTL_MODE_SETPLANE && plane->fb_id != 0)
    return Update{plane->plane_id, plane->crtc_id};
  if (const auto* crtc = reinterpret_cast<const drm_mode_crtc*>(argument);
      request == DRM_IOCTL_MODE_SETCRTC && crtc->fb_id != 0)
    return Update{crtc->crtc_id, crtc->crtc_id};
  if (const auto* commit = reinterpret_cast<const drm_mode_atomic*>(argument);
      request == DRM_IOCTL_MODE_ATOMIC && (commit->flags & DRM_MODE_ATOMIC_TEST_ONLY) == 0)
    return Update{0, 0, event_of(commit->flags, {commit->user_data, 0})};
  return std::nullopt;
}

/// A commit names its planes, and each of those knows its CRTC. The kernel is asked once for each.
std::uint32_t crtc_of_commit(int descriptor, const drm_mode_atomic& commit) {
  struct Known {
    std::uint32_t object;
    std::uint32_t crtc;
  };
  static constinit Known known[64]{};
  const auto* objects = reinterpret_cast<const std::uint32_t*>(commit.objs_ptr);
  for (std::uint32_t i = 0; i < commit.count_objs; ++i) {
    Known& entry = known[objects[i] % std::size(known)];
    if (entry.object != objects[i] || (commit.flags & DRM_MODE_ATOMIC_ALLOW_MODESET) != 0)
      entry = {objects[i], crtc_of_plane(descriptor, objects[i])};
    if (entry.crtc != 0) return entry.crtc;
  }
  return 0;
}

Scanout* find_scanout(int descriptor, std::uint32_t object) {
  for (Scanout& scanout : scanouts) {
    if (scanout.surface == 0) scanout = {descriptor, object, new_surface_identity()};
    if (scanout.descriptor == descriptor && scanout.object == object) return &scanout;
  }
  return nullptr;
}

void end_frame(int descriptor, const Update& update, wire::Ticks start, wire::Ticks end) {
  Scanout* scanout = find_scanout(descriptor, update.object);
  if (scanout == nullptr) return;
  const std::int64_t frame = ++scanout->frames;
  if (update.event && recording.settings.time_display != 0)
    expect_flip(descriptor, *update.event, scanout->surface, frame);
  if (frame > fewest_frames) return store_note(start, wire::AlsoPresented{scanout->surface, end});
  scanout->first[frame - 1] = {start, end};
  if (frame < fewest_frames) return;
  announce_surface(scanout->surface, wire::Platform::direct, 0, 0);
  const std::int64_t refresh =
      update.crtc != 0 ? refresh_of_crtc(descriptor, update.crtc) : refresh_of_any_crtc(descriptor);
  store_note(end, wire::RefreshRate{scanout->surface, refresh});
  for (const auto& held : scanout->first) store_note(held.start, wire::AlsoPresented{scanout->surface, held.end});
}

void note_mode_request(int descriptor, std::uint32_t request, Word argument, wire::Ticks start) {
  const wire::Ticks end = now();
  use_kms_device(descriptor);
  std::optional<Update> update = read_update(request, argument);
  if (!update) return;
  note_wait_for_flip();
  const KmsClient client = kms_client.load(std::memory_order_relaxed);
  if (client == KmsClient::gbm && update->event && recording.settings.time_display != 0)
    expect_flip_of_offered_frame(descriptor, *update->event);
  if (client != KmsClient::app_alone || !stream.active_call.was_left()) return;
  mark_thread_at(end);
  scanouts_lock.run([&] {
    if (request == DRM_IOCTL_MODE_ATOMIC)
      update->object = update->crtc = crtc_of_commit(descriptor, *reinterpret_cast<const drm_mode_atomic*>(argument));
    end_frame(descriptor, *update, start, end);
  });
  look_for_compute_libraries(end);
}

}  // namespace

void set_kms_client(KmsClient client) { kms_client.store(client, std::memory_order_relaxed); }

FRAMETAP_EXPORT Word frametap_ioctl(Word file, Word request, Word argument) asm("ioctl");
Word frametap_ioctl(Word file, Word request, Word argument) {
  const auto number = static_cast<std::uint32_t>(request);
  const wire::Ticks start = is_mode_request(number) && recording_is_on() ? now() : 0;
  V4l2Request to_camera(request);
  const Word result = os_call<OsUse::descriptor>(wire::ioctl_id, next_ioctl, file, request, argument);
  to_camera.end(file, argument, result);
  note_if_camera_frame(number, argument, static_cast<int>(result));
  if (start != 0 && static_cast<int>(result) == 0) note_mode_request(static_cast<int>(file), number, argument, start);
  return result;
}

}  // namespace frametap::recorder
