#include "recorder/gl/contexts.h"

#include <atomic>

#include "recorder/core/frame_end.h"
#include "recorder/core/own_work.h"
#include "recorder/gl/memory_hooks.h"

namespace frametap::recorder {

constinit thread_local Context* current_context = nullptr;

namespace {

constexpr std::uint32_t max_contexts = 1024;

struct Place {
  std::atomic<Word> handle;  ///< 0 once the context is destroyed.
  std::atomic<Word> display;
  /// One for the handle, and one for each thread that has not yet let go. 0 if the place is free.
  std::atomic<std::uint32_t> holders;
};
constinit Place places[max_contexts]{};
constinit Context contexts[max_contexts]{};
constinit std::atomic<std::uint32_t> places_ever_used{0};

void let_go(std::uint32_t index) {
  GpuTimer* timer = contexts[index].timer;
  const Word handle = contexts[index].handle;
  if (places[index].holders.fetch_sub(1) != 1 || !recording_is_on()) return;
  tell_of_context(wire::ContextChange::Kind::released, handle);
  if (timer != nullptr) timer->destroy();
}

Context* hold(Word display, Word handle, bool is_egl) {
  const std::uint32_t used = places_ever_used.load();
  for (std::uint32_t index = 0; index < used; ++index) {
    if (places[index].handle.load() != handle) continue;
    ++places[index].holders;
    return &contexts[index];
  }
  for (std::uint32_t index = 0; index < max_contexts; ++index) {
    if (std::uint32_t none = 0; !places[index].holders.compare_exchange_strong(none, 2)) continue;
    for (std::uint32_t seen = used; seen <= index && !places_ever_used.compare_exchange_weak(seen, index + 1);) {
    }
    Context& context = contexts[index];
    context.handle = handle;
    context.is_egl = is_egl;
    context.timer = nullptr;
    context.get_integer = nullptr;
    context.has_bindings = 0;
    context.list = Context::List::none;
    context.depth = context.query_reads_that_flush = 0;
    context.was_examined = context.is_in_primitive = false;
    context.follows_present = context.has_framebuffer_object = context.is_in_own_piece = false;
    context.window_is_untouched = true;
    context.bound = {};
    context.program = context.program_pipeline = context.draw_framebuffer = context.read_framebuffer = 0;
    for (int& side : context.largest_sides) side = 0;
    places[index].display.store(display);
    places[index].handle.store(handle);
    return &context;
  }
  store_text(wire::Topic::no_gpu_timer, {"is one of more than 1,024 in its process"});
  return nullptr;
}

void examine(Context& context, const DriverLookup& lookup) {
  context.was_examined = true;
  examine_for_memory(context, lookup);
  TimerDriver driver{};
  const bool wants_timer = recording.settings.opengl_timing != wire::GpuTiming::none;
  if (!examine_context(lookup, wants_timer ? &driver : nullptr)) return;
  context.timer = GpuTimer::create(driver);
  if (context.timer == nullptr) store_text(wire::Topic::no_gpu_timer, {"found no memory for its queries"});
}

template <class Accept>
void forget_where(Accept accept) {
  const std::uint32_t used = places_ever_used.load();
  for (std::uint32_t index = 0; index < used; ++index) {
    if (accept(places[index]) && places[index].handle.exchange(0) != 0) let_go(index);
  }
}

}  // namespace

void switch_context(wire::FunctionId function, const void* target, Word display, Word handle, Word draw_surface) {
  Context* old = current_context;
  // Releasing through one API leaves the other's context as it is.
  if (old != nullptr && handle == 0 && old->is_egl != is_egl(function)) return;
  if (old == nullptr || old->handle != handle) {
    if (old != nullptr) let_go(static_cast<std::uint32_t>(old - contexts));
    current_context = handle != 0 ? hold(display, handle, is_egl(function)) : nullptr;
  }
  Context* context = current_context;
  whereabouts.has_context = context != nullptr ? 1 : 0;
  if (context == nullptr) return;
  context->display = display;
  context->draw_surface = draw_surface;
  if (context->was_examined || !recording_is_on()) return;
  const OwnWork work;
  examine(*context, DriverLookup(function, target));
  look_for_compute_libraries(now());
}

void tell_of_kept_contexts(Word handle, Word display) {
  const std::uint32_t used = places_ever_used.load();
  for (std::uint32_t index = 0; index < used; ++index) {
    const Place& place = places[index];
    const Word its_handle = place.handle.load();
    if (its_handle != 0 && place.holders.load() > 1 &&
        (handle != 0 ? its_handle == handle : place.display.load() == display))
      tell_of_context(wire::ContextChange::Kind::kept, its_handle);
  }
}

void forget_context(Word handle) {
  if (current_context != nullptr && current_context->handle == handle) whereabouts.has_context = 0;
  forget_where([handle](const Place& place) { return place.handle.load() == handle; });
}

void forget_contexts_of(Word display) {
  forget_where([display](const Place& place) { return place.display.load() == display; });
}

}  // namespace frametap::recorder
