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
//   GPU_TILES                    it runs each pass once for each tile, and the last tile's timestamps remain
//   GPU_EAGER                    work starts when it is issued
//   GPU_ASKING_WAITS             asking whether a result is available waits for it
//   GPU_SPIN                     waits keep the CPU busy
//   GPU_YIELD                    waits call sched_yield in a loop, as NVIDIA's do by default
//   GPU_LATE_WAIT                a swap returns at once, and its wait comes in the next "work" or in "any" next command
//   GPU_THREAD_SWAP, GPU_THREAD_DRAW   microseconds that each takes on the driver's own thread. Every question waits
//                                until that thread is idle, and a swap until the one before is done.
//   GPU_ROUND_TRIP               microseconds that every question takes besides
//   GPU_LINK, GPU_FIRST_DRAW     microseconds of CPU time in linking a program, and in the next draw
//   CAMERA_WORK                  microseconds of work in each acquire
//   GPU_FLIP_WAIT                the GPU draws into the window only once the previous frame is shown
//   CAMERA_TELLS                 the V4L2 device prints the number of each picture that the app gets
//   CAMERA_HZ                    the rate of the camera, which is both an EGLStream and a V4L2 device
//   DISPLAY_UNTIMED_EVENTS       flip events have a time of 0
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
/// How many questions had to wait for the driver's thread.
long gpu_stall_count();

/// A descriptor that answers DRM's ioctls for page flips, and delivers their events.
int display_open_device();
/// A descriptor that answers VIDIOC_DQBUF, and is readable when the camera has a frame.
int camera_open_device(int flags);
/// Is called in each swap of the window, in place of the scripted display.
void display_replace_swap(void (*swap)());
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
/// The GPU's work on the window may begin at this time.
void free_window_at(Time time);

enum class Command { state, work, question };
/// Every GL function starts with this, and may wait in it.
void begin_command(Command command);
/// A swap has to wait until then, in whichever way the driver does that.
void wait_for_swap(Time time);

inline constexpr std::uint32_t crtc = 42, plane = 33;
/// Shows the last frame that was swapped at the next refresh, and then sends an event with this number.
void flip(std::uint64_t user_data);
void leave_flips_to_app();
/// For the camera's descriptor. Returns false for any other.
bool camera_ioctl(int descriptor, unsigned long request, void* argument, int& result);

void make_current(void* context);
void* create_context();
void destroy_context(void* context);

}  // namespace scripted
