// What the recorder knows of each GL context, and which one a thread has current.
//
// GL lets only one thread at a time have a context current, so a context's state needs no lock.
#pragma once

#include <cstdint>

#include "recorder/core/rate_limiter.h"
#include "recorder/gl/bound_objects.h"
#include "recorder/gl/driver.h"
#include "recorder/gl/gpu_timer.h"

namespace frametap::recorder {

struct Context {
  struct OpenRange {
    wire::Label label;
    wire::Ticks start;
  };

  Word handle;
  Word display;
  Word draw_surface;
  bool is_egl;
  bool was_examined;
  bool is_es;                  ///< This and the next two are known only if memory is followed.
  std::uint32_t has_bindings;  ///< A bit for each target that may be asked about.
  void (*get_integer)(unsigned, int*);
  BoundObjects bound;
  int largest_sides[3];  ///< Of a texture, a 3D texture and a renderbuffer. 0 until the driver has been asked.
  GpuTimer* timer;       ///< Null if its GPU work is not timed.
  RateLimiter batches;
  bool upload_began_piece;
  bool follows_present;                  ///< No GPU work has been issued since.
  bool has_framebuffer_object;           ///< Its draws then go there, and not to the window.
  bool window_is_untouched;              ///< In this frame, where that may make the GPU wait for a flip.
  bool is_in_own_piece;                  ///< The first work on the window is being timed by itself.
  std::uint32_t query_reads_that_flush;  ///< How many more of the app's are taken to, since one last did.

  std::uint32_t program, program_pipeline;
  std::uint32_t draw_framebuffer, read_framebuffer;  ///< These and the next are kept only with --gpu shaders.
  bool drawing_has_changed;                          ///< What is bound may now stand for other code or other images.

  bool is_in_primitive;  ///< Between glBegin and glEnd, where a query is an error.
  enum class List : std::uint8_t { none, compiling, compiling_and_running } list;
  bool list_is_in_primitive;

  std::uint32_t depth;  ///< May exceed max_range_depth; the deeper ranges are not kept.
  OpenRange ranges[max_range_depth];

  [[nodiscard]] bool awaits_window_work() const { return window_is_untouched && !has_framebuffer_object; }
  [[nodiscard]] bool may_issue_queries() const { return !is_in_primitive && list == List::none; }
};

[[gnu::visibility("hidden")]] extern constinit thread_local Context* current_context;

/// A make-current call, whose real function is `target`, has succeeded. `handle` may be 0.
void switch_context(wire::FunctionId function, const void* target, Word display, Word handle, Word draw_surface);

/// Before this context is destroyed or, if `handle` is 0, all of the display's.
void tell_of_kept_contexts(Word handle, Word display);

/// The handle no longer names the context that it did. One that is current lives until it is released.
void forget_context(Word handle);
void forget_contexts_of(Word display);

}  // namespace frametap::recorder
