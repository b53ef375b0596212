// Acts out the script in its arguments on the scripted driver.
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

#include "driver.h"
#include "script.h"

namespace {

thread_local std::intptr_t swap_milliseconds = 0;

/// Prints the call's time by the driver's clock and by the caller's. The true time lies between the two.
void timed_draw(long microseconds) {
  const auto start = std::chrono::steady_clock::now();
  glDrawArrays(0, 0, static_cast<int>(microseconds));
  const std::chrono::nanoseconds outside = std::chrono::steady_clock::now() - start;
  std::cout << driver_last_draw_ns() << ' ' << outside.count() << std::endl;
}

const decltype(Steps::plain) plain_steps = {
    {"flush", glFlush},
    {"clear", [] { glClear(0); }},
    {"finish", glFinish},
    {"context", [] { eglMakeCurrent(1, 1, 1, 1); }},
    {"new-surface", [] { eglCreatePbufferSurface(1, 1, nullptr); }},
    {"pid", [] { std::cout << getpid() << std::endl; }},
    {"flush-count", [] { std::cout << driver_flush_count() << std::endl; }},
    {"echo-line",
     [] {
       std::string line;
       std::getline(std::cin, line);
       std::cout << "read " << line << std::endl;
     }},
};

const decltype(Steps::with_number) number_steps = {
    {"draw", [](long n) { glDrawArrays(0, 0, static_cast<int>(n)); }},
    {"timed-draw", timed_draw},
    {"flushes",
     [](long n) {
       while (n-- > 0) glFlush();
     }},
    {"sleep", [](long n) { usleep(static_cast<useconds_t>(n)); }},
    {"swap-takes", [](long n) { swap_milliseconds = n; }},
    {"swap", [](long n) { eglSwapBuffers(swap_milliseconds, n); }},
    {"swap-khr", [](long n) { eglSwapBuffersWithDamageKHR(swap_milliseconds, n, nullptr, 0); }},
    {"swap-ext", [](long n) { eglSwapBuffersWithDamageEXT(swap_milliseconds, n, nullptr, 0); }},
    {"swap-glx", [](long n) { glXSwapBuffers(swap_milliseconds, n); }},
    {"swap-oml", [](long n) { glXSwapBuffersMscOML(swap_milliseconds, n, 0, 0, 0); }},
    {"exit", [](long n) { std::exit(static_cast<int>(n)); }},
    {"raise", [](long n) { std::raise(static_cast<int>(n)); }},
    {"ignore", [](long n) { std::signal(static_cast<int>(n), SIG_IGN); }},
};

const decltype(Steps::with_text) text_steps = {
    {"print", [](const std::string& text) { std::cout << text << std::endl; }},
    {"name", [](const std::string& text) { pthread_setname_np(pthread_self(), text.c_str()); }},
    {"prctl-name", [](const std::string& text) { prctl(PR_SET_NAME, text.c_str()); }},
};

}  // namespace

int main(int /*argc*/, char** argv) { act_out(argv + 1, {plain_steps, number_steps, text_steps}); }
