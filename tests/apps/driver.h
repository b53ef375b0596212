// The scripted driver: a stand-in for libGL and libEGL whose calls take the time that their arguments ask for.
#pragma once

#include <cstdint>

extern "C" {

/// Busy for `microseconds`.
void glDrawArrays(unsigned mode, int first, int microseconds);
/// Returns at once.
void glFlush();
void glClear(unsigned mask);
/// Sleeps for 2 ms in usleep.
void glFinish();
/// Sets errno, unless `error` is 0.
void glHint(unsigned error, unsigned mode);
/// Gives the driver's name.
const char* glGetString(unsigned name);
/// Calls `callback` at once.
void glDebugMessageCallback(void (*callback)(), const void* data);

/// Each waits `milliseconds` in poll, and fails if `surface` is 0.
unsigned eglSwapBuffers(std::intptr_t milliseconds, std::intptr_t surface);
unsigned eglSwapBuffersWithDamageKHR(std::intptr_t milliseconds, std::intptr_t surface, const int* areas, int count);
unsigned eglSwapBuffersWithDamageEXT(std::intptr_t milliseconds, std::intptr_t surface, const int* areas, int count);
void glXSwapBuffers(std::intptr_t milliseconds, std::intptr_t surface);
std::int64_t glXSwapBuffersMscOML(std::intptr_t milliseconds, std::intptr_t surface, std::int64_t target,
                                  std::int64_t divisor, std::int64_t remainder);

/// Always gives the handle 1.
std::intptr_t eglCreatePbufferSurface(std::intptr_t display, std::intptr_t config, const int* attributes);
unsigned eglMakeCurrent(std::intptr_t display, std::intptr_t draw, std::intptr_t read, std::intptr_t context);
void* eglGetProcAddress(const char* name);
void* glXGetProcAddressARB(const char* name);

/// By the driver's own clock, how long this thread's last glDrawArrays took.
std::int64_t driver_last_draw_ns();
/// How often glFlush and glClear have reached the driver.
std::int64_t driver_flush_count();
std::int64_t driver_clear_count();
}
