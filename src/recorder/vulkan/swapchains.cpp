#include "recorder/vulkan/swapchains.h"

#include <unistd.h>
#include <iterator>
#include <span>

#include "recorder/core/handle_map.h"
#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/display/native.h"
#include "recorder/display/scanouts.h"
#include "recorder/display/surfaces.h"
#include "recorder/display/wayland.h"
#include "recorder/vulkan/objects.h"

namespace frametap::recorder::vulkan {
namespace {

using wire::Hook;
using wire::Platform;

/// Mesa lets the user override the app's choice.
VkPresentModeKHR mode_in_force(const Device& device, VkPresentModeKHR asked) {
  // In the order of VkPresentModeKHR.
  constexpr const char* names[] = {"immediate", "mailbox", "fifo", "relaxed"};
  const char* chosen = device.is_mesa ? find_variable(environ, "MESA_VK_WSI_PRESENT_MODE") : nullptr;
  for (std::size_t mode = 0; chosen != nullptr && mode < std::size(names); ++mode) {
    if (compare(chosen, names[mode]) == 0) return static_cast<VkPresentModeKHR>(mode);
  }
  return asked;
}

constinit HandleMap<Surface, 4> surfaces;
constinit HandleMap<Swapchain, 4> swapchains;
constinit HandleMap<std::uint32_t, 4> mode_millihertz;

/// The create infos of Xlib, XCB and Wayland surfaces are all laid out like this.
template <class Window>
struct NativeSurfaceInfo {
  VkBaseInStructure head;
  VkFlags flags;
  Word display;
  Window window;
};

void note_mode(const HookedCall& call, VkDisplayModeKHR mode, const VkDisplayModeParametersKHR& parameters) {
  const auto handle = reinterpret_cast<Word>(mode);
  if (handle != 0 && mode_millihertz.find(call.dispatch->instance, handle) == nullptr)
    mode_millihertz.insert(call.dispatch->instance, handle, parameters.refreshRate);
}

void note_modes(const HookedCall& call) {
  if (call.hook() == Hook::create_display_mode) {
    return note_mode(call, *call.argument<const VkDisplayModeKHR*>(4),
                     call.subject<const VkDisplayModeCreateInfoKHR*>()->parameters);
  }
  const std::uint32_t count = call.subject<Word>() != 0 ? *call.argument<const std::uint32_t*>(2) : 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    const VkDisplayModePropertiesKHR& mode =
        call.hook() == Hook::list_display_modes
            ? call.subject<const VkDisplayModePropertiesKHR*>()[i]
            : call.subject<const VkDisplayModeProperties2KHR*>()[i].displayModeProperties;
    note_mode(call, mode.displayMode, mode.parameters);
  }
}

void note_plane(const HookedCall& call, Surface& surface) {
  set_kms_client(KmsClient::driver);
  surface.platform = Platform::direct;
  const auto mode = reinterpret_cast<Word>(call.subject<const VkDisplaySurfaceCreateInfoKHR*>()->displayMode);
  const std::uint32_t* millihertz = mode != 0 ? mode_millihertz.find(call.dispatch->instance, mode) : nullptr;
  if (millihertz != nullptr && *millihertz != 0) surface.refresh = 1'000'000'000'000 / *millihertz;
}

void note_surface(const HookedCall& call) {
  Surface* surface = surfaces.insert(call.dispatch->instance, call.created());
  if (surface == nullptr) return;
  if (call.hook() == Hook::create_headless_surface) {
    surface->platform = Platform::offscreen;
  } else if (call.hook() == Hook::create_display_surface) {
    note_plane(call, *surface);
  } else if (call.hook() == Hook::create_xcb_surface) {
    surface->platform = Platform::x11;
    surface->window = call.subject<const NativeSurfaceInfo<std::uint32_t>*>()->window;
  } else {
    const auto& info = *call.subject<const NativeSurfaceInfo<Word>*>();
    surface->platform = call.hook() == Hook::create_xlib_surface ? Platform::x11 : Platform::wayland;
    surface->display = info.display;
    surface->window = info.window;
  }
}

/// One of a kind that the layer does not know is met only here.
Surface* surface_of(const HookedCall& call, const VkSwapchainCreateInfoKHR& info) {
  const auto handle = reinterpret_cast<Word>(info.surface);
  Surface* surface = surfaces.find(call.dispatch->instance, handle);
  return surface != nullptr ? surface : surfaces.insert(call.dispatch->instance, handle);
}

std::span<const VkSwapchainCreateInfoKHR> create_infos(const HookedCall& call) {
  return {call.subject<const VkSwapchainCreateInfoKHR*>(),
          call.hook() == Hook::create_swapchains ? call.argument<std::uint32_t>(1) : 1};
}

void retire(const Device& device, Swapchain& swapchain) {
  if (swapchain.timing != nullptr && !device.can.app_has_display_timing) swapchain.timing->read_and_report();
  destroy(std::exchange(swapchain.timing, nullptr));
  PresentWaiter::finish(std::exchange(swapchain.waiter, nullptr));
}

void forget(const Device& device, Swapchain& swapchain) {
  retire(device, swapchain);
  // The app may disconnect at any time after this.
  if (swapchain.wayland_display != 0) close_wayland_feedback(swapchain.wayland_display, WaylandUser::swapchain);
  swapchains.erase(&swapchain);
}

void before_creating(const HookedCall& call, const VkSwapchainCreateInfoKHR& info) {
  if (Swapchain* old = find_swapchain(call.device(), info.oldSwapchain)) retire(call.device(), *old);
  Surface* surface = surface_of(call, info);
  if (surface == nullptr) return;
  if (surface->identity == 0) {
    surface->identity = new_surface_identity();
    announce_surface(surface->identity, surface->platform, surface->window, surface->display);
    if (surface->refresh != 0) store_note(now(), wire::RefreshRate{surface->identity, surface->refresh});
  }
  if (const Word display = surface->wayland_display()) open_wayland_feedback(display, WaylandUser::swapchain);
}

/// `handle` is null if the call failed.
void after_creating(const HookedCall& call, const VkSwapchainCreateInfoKHR& info, VkSwapchainKHR handle) {
  const Device& device = call.device();
  Surface* surface = surface_of(call, info);
  if (surface == nullptr) return;
  const Word display = surface->wayland_display();
  Swapchain* swapchain = handle != VK_NULL_HANDLE
                             ? swapchains.insert(&device, reinterpret_cast<Word>(handle), *surface, handle,
                                                 mode_in_force(device, info.presentMode), display)
                             : nullptr;
  if (swapchain == nullptr && display != 0) close_wayland_feedback(display, WaylandUser::swapchain);
  if (swapchain == nullptr || surface->platform == Platform::offscreen || !recording_is_on()) return;
  if (device.can.display_timing) swapchain->timing = create<DisplayTiming>(device, handle, surface->identity);
  // These two tell exactly, and their driver would wait on a connection that the app may close at any time.
  const bool window_system_tells =
      surface->platform == Platform::wayland || (surface->platform == Platform::x11 && device.is_mesa);
  if (device.can.present_wait && (!window_system_tells || is_present_wait_forced()))
    swapchain->waiter = PresentWaiter::start(device, handle, surface->identity);
}

}  // namespace

Word Surface::wayland_display() const {
  return platform == Platform::wayland && recording.settings.time_display != 0 ? display : 0;
}

Swapchain* find_swapchain(const Device& device, VkSwapchainKHR handle) {
  return handle != VK_NULL_HANDLE ? swapchains.find(&device, reinterpret_cast<Word>(handle)) : nullptr;
}

void before_swapchain_call(HookedCall& call) {
  const Hook hook = call.hook();
  if (hook == Hook::destroy_vulkan_surface && call.subject<Word>() != 0) {
    surfaces.erase(surfaces.find(call.dispatch->instance, call.subject<Word>()));
  } else if (hook == Hook::destroy_swapchain) {
    if (Swapchain* doomed = find_swapchain(call.device(), call.subject<VkSwapchainKHR>()))
      forget(call.device(), *doomed);
  } else if (hook == Hook::create_swapchain || hook == Hook::create_swapchains) {
    for (const VkSwapchainCreateInfoKHR& info : create_infos(call)) before_creating(call, info);
  }
}

void after_swapchain_call(HookedCall& call) {
  const Hook hook = call.hook();
  if (hook <= Hook::create_display_surface && call.result == VK_SUCCESS) note_surface(call);
  if (hook >= Hook::list_display_modes && hook <= Hook::create_display_mode && call.result >= 0) note_modes(call);
  if (hook != Hook::create_swapchain && hook != Hook::create_swapchains) return;
  const auto* handle = call.argument<const VkSwapchainKHR*>(hook == Hook::create_swapchain ? 3 : 4);
  for (const VkSwapchainCreateInfoKHR& info : create_infos(call)) {
    VkSwapchainKHR swapchain = call.result == VK_SUCCESS ? *handle++ : VK_NULL_HANDLE;
    after_creating(call, info, swapchain);
    tell_of_swapchain(call.device(), swapchain, info);
  }
}

void forget_swapchains(const Device& device) {
  swapchains.for_each(&device, [&device](Swapchain& swapchain) {
    // The app has left it behind, and may have closed its connection since.
    if (const Word display = std::exchange(swapchain.wayland_display, 0)) abandon_wayland_feedback(display);
    forget(device, swapchain);
  });
}

void forget_surfaces(const Instance& instance) {
  surfaces.erase_all(&instance);
  mode_millihertz.erase_all(&instance);
}

}  // namespace frametap::recorder::vulkan
