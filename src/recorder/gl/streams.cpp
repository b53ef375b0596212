#include "recorder/gl/streams.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "recorder/core/memory.h"
#include "recorder/core/strings.h"
#include "recorder/display/kms.h"
#include "recorder/display/page_flips.h"
#include "recorder/display/scanouts.h"
#include "recorder/display/spin_lock.h"
#include "recorder/display/surfaces.h"

namespace frametap::recorder {
namespace {

using wire::Hook;

/// Of NV_output_drm_flip_event, which is in no registry.
constexpr EGLAttrib egl_drm_flip_event_data = 0x333E;

/// A plane may get its CRTC only with the first frame, so the kernel is asked again a few times.
constexpr std::int64_t frames_to_ask_in = 8;

struct Layer {
  Word handle;
  std::uint32_t crtc;  ///< This and the next are 0 unless the app chose the layer by it.
  std::uint32_t plane;
  std::optional<std::int64_t> swap_interval;
};

/// A stream that a display consumes.
struct Output {
  std::atomic<Word> stream;  ///< 0 if the place is free.
  Layer* layer;
  Word surface;
  bool has_refresh;
};

constinit Layer layers[32]{};
constinit Output outputs[16]{};
constinit SpinLock outputs_lock;
/// The sync objects that signal a stream's new frame.
constinit std::atomic<Word> stream_syncs[32]{};

Output* find_output(Word stream) {
  for (Output& output : outputs) {
    if (output.stream.load(std::memory_order_relaxed) == stream) return &output;
  }
  return nullptr;
}

Layer* find_layer(Word handle) {
  for (Layer& layer : layers) {
    if (layer.handle == 0) layer.handle = handle;
    if (layer.handle == handle) return &layer;
  }
  return nullptr;
}

template <class T>
std::optional<T> peek_at(const T* place) {
  const auto address = reinterpret_cast<Word>(place);
  return address % sizeof(T) == 0 && is_readable(address - address % 8) ? std::optional(*place) : std::nullopt;
}

/// A driver may accept a call without having read its list, so the list is read with care.
template <class Attribute>
std::optional<Attribute> find_attribute(Word list, EGLAttrib name) {
  for (const auto* pair = reinterpret_cast<const Attribute*>(list); peek_at(pair).value_or(EGL_NONE) != EGL_NONE;
       pair += 2) {
    if (pair[0] == name) return peek_at(pair + 1);
  }
  return std::nullopt;
}

void replace_stream_sync(Word old, Word fresh) {
  for (std::atomic<Word>& place : stream_syncs) {
    if (Word expected = old;
        place.load(std::memory_order_relaxed) == old && place.compare_exchange_strong(expected, fresh))
      return;
  }
}

void note_device(const HookedCall& call) {
  if (static_cast<EGLenum>(call.arguments[0]) != EGL_PLATFORM_DEVICE_EXT) return;
  // The extension's list is of 32-bit numbers, and that of EGL 1.5 of pointer-sized ones.
  const bool is_extension = compare(wire::name_of(call.id), "eglGetPlatformDisplayEXT") == 0;
  const EGLAttrib descriptor = is_extension
                                   ? find_attribute<EGLint>(call.arguments[2], EGL_DRM_MASTER_FD_EXT).value_or(-1)
                                   : find_attribute<EGLAttrib>(call.arguments[2], EGL_DRM_MASTER_FD_EXT).value_or(-1);
  if (descriptor >= 0) use_kms_device(static_cast<int>(descriptor));
}

void note_layers(const HookedCall& call) {
  const auto* handles = reinterpret_cast<const Word*>(call.arguments[2]);
  const EGLint count = peek_at(reinterpret_cast<const EGLint*>(call.arguments[4])).value_or(0);
  for (EGLint i = 0; i < count && peek_at(handles + i); ++i) {
    Layer* layer = find_layer(handles[i]);
    if (layer == nullptr) return;
    layer->crtc =
        static_cast<std::uint32_t>(find_attribute<EGLAttrib>(call.subject(), EGL_DRM_CRTC_EXT).value_or(layer->crtc));
    layer->plane =
        static_cast<std::uint32_t>(find_attribute<EGLAttrib>(call.subject(), EGL_DRM_PLANE_EXT).value_or(layer->plane));
  }
}

void connect_output(Word stream, Word layer_handle) {
  set_kms_client(KmsClient::driver);
  Layer* layer = find_layer(layer_handle);
  Output* output = find_output(0);
  if (layer == nullptr || output == nullptr) return;
  output->layer = layer;
  output->surface = 0;
  output->has_refresh = false;
  output->stream = stream;
}

void pass_on_swap_intervals() {
  for (const Output& output : outputs) {
    Surface* surface = output.stream.load() != 0 ? find_surface(output.surface) : nullptr;
    if (surface == nullptr || surface->swap_interval == output.layer->swap_interval.value_or(surface->swap_interval))
      continue;
    surface->swap_interval = output.layer->swap_interval.value_or(1);
    store_note(now(), wire::SwapInterval{surface->identity.load(), surface->swap_interval});
  }
}

void note_producer(Word stream, Word handle) {
  Output* output = find_output(stream);
  Surface* surface = find_surface(handle);
  if (output == nullptr || surface == nullptr) return;
  output->surface = handle;
  surface->platform = wire::Platform::direct;
  pass_on_swap_intervals();
}

std::uint32_t crtc_of(const Layer& layer) {
  return layer.crtc != 0 ? layer.crtc : crtc_of_plane(kms_device(), layer.plane);
}

void tell_of_refresh(Word handle, const Surface& surface) {
  for (Output& output : outputs) {
    if (output.stream.load() == 0 || output.surface != handle || output.has_refresh) continue;
    const std::uint32_t crtc = crtc_of(*output.layer);
    const std::int64_t refresh = crtc != 0 ? refresh_of_crtc(kms_device(), crtc) : refresh_of_any_crtc(kms_device());
    output.has_refresh = refresh != 0;
    store_note(now(), wire::RefreshRate{surface.identity.load(), refresh});
  }
}

void note_flip_request(const HookedCall& call) {
  const Output* output = find_output(call.subject());
  const Surface* surface = output != nullptr ? find_surface(output->surface) : nullptr;
  const std::optional<EGLAttrib> data = find_attribute<EGLAttrib>(call.arguments[2], egl_drm_flip_event_data);
  if (surface == nullptr || !data || recording.settings.time_display == 0) return;
  expect_flip(kms_device(), {static_cast<std::uint64_t>(*data), output->layer->crtc}, surface->identity.load(),
              surface->presents.load());
}

void note_setting_up(const HookedCall& call) {
  const Hook hook = call.hook();
  if (hook == Hook::get_output_layers) note_layers(call);
  if (hook == Hook::connect_output) connect_output(call.subject(), call.arguments[2]);
  if (Output* output = hook == Hook::destroy_stream ? find_output(call.subject()) : nullptr) output->stream = 0;
  if (hook != Hook::set_output_layer || static_cast<EGLint>(call.arguments[2]) != EGL_SWAP_INTERVAL_EXT) return;
  if (Layer* layer = find_layer(call.subject()))
    layer->swap_interval = std::max<std::int64_t>(0, static_cast<EGLAttrib>(call.arguments[3]));
  pass_on_swap_intervals();
}

}  // namespace

Waits waits_of(const HookedCall& call) {
  const Hook hook = call.hook();
  if (hook == Hook::query_stream)
    return find_output(call.subject()) == nullptr ? Waits::by_polling : Waits::not_by_design;
  if (hook == Hook::acquire || hook == Hook::acquire_with_attributes)
    return find_output(call.subject()) == nullptr ? Waits::for_producer : Waits::for_driver;
  if (hook == Hook::wait_with_timeout && call.arguments[1] != 0 && wire::name_of(call.id)[0] == 'e' &&
      std::ranges::any_of(stream_syncs,
                          [&](const std::atomic<Word>& sync) { return sync.load() == call.arguments[1]; }))
    return can_block(call) ? Waits::for_producer : Waits::by_polling;
  return can_block(call) ? Waits::for_driver : Waits::not_by_design;
}

void stream_after_call(const HookedCall& call, Word result) {
  const Hook hook = call.hook();
  if (hook == Hook::get_platform_display && result != 0) note_device(call);
  if (hook == Hook::create_stream_sync && result != 0) replace_stream_sync(0, result);
  if (hook == Hook::destroy_sync) replace_stream_sync(call.subject(), 0);
  if (hook == Hook::create_producer_surface && result != 0)
    outputs_lock.run([&] { note_producer(call.subject(), result); });
  if (!is_true(result)) return;
  if (hook >= Hook::get_output_layers && hook <= Hook::destroy_stream) outputs_lock.run([&] { note_setting_up(call); });
  if (hook == Hook::acquire_with_attributes) note_flip_request(call);
  const Surface* surface = hook == Hook::present_unless_false ? find_surface(call.subject()) : nullptr;
  if (surface != nullptr && surface->platform == wire::Platform::direct && surface->presents.load() <= frames_to_ask_in)
    outputs_lock.run([&] { tell_of_refresh(call.subject(), *surface); });
}

}  // namespace frametap::recorder
