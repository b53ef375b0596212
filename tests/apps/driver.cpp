#include "driver.h"

#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <map>
#include <string_view>

namespace {

thread_local std::chrono::nanoseconds last_draw;
std::atomic<std::int64_t> flushes;
std::atomic<std::int64_t> clears;

template <class Function>
void* address(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

extern "C" {

/// A variable that is named like a GL function, as some loaders have.
void* glViewport = nullptr;

void glDrawArrays(unsigned /*mode*/, int /*first*/, int microseconds) {
  const auto start = std::chrono::steady_clock::now();
  do {
    last_draw = std::chrono::steady_clock::now() - start;
  } while (last_draw < std::chrono::microseconds(microseconds));
}

void glFlush() { ++flushes; }
void glClear(unsigned /*mask*/) { ++clears; }
void glFinish() { usleep(2000); }
void glHint(unsigned error, unsigned /*mode*/) { errno = error != 0 ? static_cast<int>(error) : errno; }
const char* glGetString(unsigned /*name*/) { return DRIVER_NAME; }
void glDebugMessageCallback(void (*callback)(), const void* /*data*/) { callback(); }

unsigned eglSwapBuffers(std::intptr_t milliseconds, std::intptr_t surface) {
  if (milliseconds > 0) poll(nullptr, 0, static_cast<int>(milliseconds));
#if defined(__aarch64__)
  // An emulator's counter moves in steps of a microsecond, and no real swap ends in the step that it began in.
  usleep(1);
#endif
  return surface != 0 ? 1 : 0;
}

unsigned eglSwapBuffersWithDamageKHR(std::intptr_t milliseconds, std::intptr_t surface, const int* /*areas*/,
                                     int /*count*/) {
  // Through the global scope, as a driver does that implements one entry point with another.
  return reinterpret_cast<decltype(&eglSwapBuffers)>(dlsym(RTLD_DEFAULT, "eglSwapBuffers"))(milliseconds, surface);
}

unsigned eglSwapBuffersWithDamageEXT(std::intptr_t milliseconds, std::intptr_t surface, const int* /*areas*/,
                                     int /*count*/) {
  return eglSwapBuffers(milliseconds, surface);
}

void glXSwapBuffers(std::intptr_t milliseconds, std::intptr_t surface) { eglSwapBuffers(milliseconds, surface); }

std::int64_t glXSwapBuffersMscOML(std::intptr_t milliseconds, std::intptr_t surface, std::int64_t /*target*/,
                                  std::int64_t /*divisor*/, std::int64_t /*remainder*/) {
  return eglSwapBuffers(milliseconds, surface) != 0 ? 0 : -1;
}

std::intptr_t eglCreatePbufferSurface(std::intptr_t /*display*/, std::intptr_t /*config*/, const int* /*attributes*/) {
  return 1;
}

unsigned eglMakeCurrent(std::intptr_t /*display*/, std::intptr_t /*draw*/, std::intptr_t /*read*/,
                        std::intptr_t /*context*/) {
  return 1;
}

void* eglGetProcAddress(const char* name) {
  static const std::map<std::string_view, void*> functions = {
      {"glFlush", address(glFlush)},
      {"glGetString", address(glGetString)},
      {"glFromTheFuture", address(glFlush)},
  };
  const auto found = functions.find(name);
  return found != functions.end() ? found->second : nullptr;
}

void* glXGetProcAddressARB(const char* name) { return eglGetProcAddress(name); }

std::int64_t driver_last_draw_ns() { return last_draw.count(); }
std::int64_t driver_flush_count() { return flushes; }
std::int64_t driver_clear_count() { return clears; }
}
