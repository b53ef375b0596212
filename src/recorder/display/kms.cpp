#include "recorder/display/kms.h"

#include <drm.h>

#include <atomic>
#include <iterator>

namespace frametap::recorder {

constinit NextSymbol next_ioctl{"ioctl"};

namespace {

constinit std::atomic<int> device_in_use{-1};

bool ask_kernel(int descriptor, unsigned long request, void* answer) {
  return descriptor >= 0 && next_ioctl.as<int(int, unsigned long, ...)>()(descriptor, request, answer) == 0;
}

}  // namespace

int kms_device() { return device_in_use.load(std::memory_order_relaxed); }

void use_kms_device(int descriptor) { device_in_use.store(descriptor, std::memory_order_relaxed); }

std::int64_t refresh_of_crtc(int descriptor, std::uint32_t crtc) {
  drm_mode_crtc state{};
  state.crtc_id = crtc;
  const drm_mode_modeinfo& mode = state.mode;
  if (crtc == 0 || !ask_kernel(descriptor, DRM_IOCTL_MODE_GETCRTC, &state) || mode.clock == 0) return 0;
  // The clock is in kilohertz.
  std::int64_t refresh = std::int64_t{mode.htotal} * mode.vtotal * 1'000'000 / mode.clock;
  if ((mode.flags & DRM_MODE_FLAG_INTERLACE) != 0) refresh /= 2;
  if ((mode.flags & DRM_MODE_FLAG_DBLSCAN) != 0) refresh *= 2;
  return refresh;
}

std::int64_t refresh_of_any_crtc(int descriptor) {
  std::uint32_t crtcs[16] = {};
  drm_mode_card_res resources{};
  resources.crtc_id_ptr = reinterpret_cast<std::uintptr_t>(crtcs);
  resources.count_crtcs = std::size(crtcs);
  if (!ask_kernel(descriptor, DRM_IOCTL_MODE_GETRESOURCES, &resources)) return 0;
  std::int64_t found = 0;
  for (const std::uint32_t crtc : crtcs) {
    const std::int64_t refresh = refresh_of_crtc(descriptor, crtc);
    if (refresh != 0 && found != 0 && refresh != found) return 0;
    if (refresh != 0) found = refresh;
  }
  return found;
}

std::uint32_t crtc_of_plane(int descriptor, std::uint32_t plane) {
  drm_mode_get_plane state{};
  state.plane_id = plane;
  return plane != 0 && ask_kernel(descriptor, DRM_IOCTL_MODE_GETPLANE, &state) ? state.crtc_id : 0;
}

}  // namespace frametap::recorder
