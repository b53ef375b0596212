// The scripted GPU: a GL and EGL driver whose GPU and display are arithmetic on the clock, so that every time is known.
//
// A draw takes as many microseconds of GPU time as it has vertices. Work waits for a flush, and then for the work
// before it. The driver prints "violation: ..." for any use of a query that the specifications forbid or that would
// stall.
//
// Variables set it up:
//
//   GPU_VERSION, GPU_RENDERER, GPU_EXTENSIONS   what glGetString says
//   GPU_BITS                     of its counter (64)
//   GPU_OFFSET, GPU_RATE         the counter is OFFSET + RATE * nanoseconds
//   GPU_DRIFT                    by how much the rate grows in a second
//   GPU_READING_OFFSET           how far glGetInteger64v is from the queries' clock
//   GPU_EAGER                    work starts when it is issued
//   GPU_ASKING_WAITS             asking whether a result is available waits for it
//   GPU_SPIN                     waits keep the CPU busy
//   DISPLAY_HZ                   the refresh rate; without it, swaps are not paced
//   DISPLAY_TWO_BUFFERS          a swap waits until its own frame is shown
//   DISPLAY_EXTENSIONS           what EGL and GLX say
//   DISPLAY_CLOCK_OFFSET         of the sync values, in microseconds
//   DISPLAY_LOG                  a file that gets, for each frame, when its swap began and when it was shown
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>

#include <cstdint>

extern "C" {

/// The GPU's clock jumps by `nanoseconds`, and the disjoint flag is set.
void gpu_jump(std::int64_t nanoseconds);
void gpu_lose_context();
/// How many timestamps have been issued, and how many flushes there were that no call of the app's asked for.
long gpu_timestamp_count();
long gpu_forced_flush_count();

/// A descriptor that answers DRM's ioctls for page flips, and delivers their events.
int display_open_device();
/// The function that a GBM device starts with.
void gbm_create_device();
/// Not GL/glx.h, which would bring in Xlib.
void glXSwapBuffers(void* display, unsigned long drawable);
int glXMakeCurrent(void* display, unsigned long drawable, void* context);
void glXSwapIntervalEXT(void* display, unsigned long drawable, int interval);
}

// Between the driver's two halves.
namespace scripted {

using Time = std::int64_t;

Time now();
void wait_until(Time time);
double setting(const char* name, double otherwise = 0);
const char* text_setting(const char* name, const char* otherwise);

/// Submits the current context's work, and returns when the GPU will have done all that it has been given.
Time flush();
void make_current(void* context);
void* create_context();
void destroy_context(void* context);

}  // namespace scripted
