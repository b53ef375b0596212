// Acts out the script in its arguments on the scripted driver, for example
//
//   play repeat 10 [ draw 500 sleep 1000 swap 1 ] exit 3
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "driver.h"

namespace {

using Step = std::function<void()>;

thread_local std::intptr_t swap_milliseconds = 0;
thread_local std::vector<std::thread> threads;

void join_threads() {
  for (std::thread& thread : threads) thread.join();
  threads.clear();
}

/// Prints the call's time by the driver's clock and by the caller's. The true time lies between the two.
void timed_draw(long microseconds) {
  const auto start = std::chrono::steady_clock::now();
  glDrawArrays(0, 0, static_cast<int>(microseconds));
  const std::chrono::nanoseconds outside = std::chrono::steady_clock::now() - start;
  std::cout << driver_last_draw_ns() << ' ' << outside.count() << std::endl;
}

const std::map<std::string, Step> plain_steps = {
    {"flush", glFlush},
    {"clear", [] { glClear(0); }},
    {"finish", glFinish},
    {"context", [] { eglMakeCurrent(1, 1, 1, 1); }},
    {"new-surface", [] { eglCreatePbufferSurface(1, 1, nullptr); }},
    {"join", join_threads},
    {"pid", [] { std::cout << getpid() << std::endl; }},
    {"flush-count", [] { std::cout << driver_flush_count() << std::endl; }},
    {"echo-line",
     [] {
       std::string line;
       std::getline(std::cin, line);
       std::cout << "read " << line << std::endl;
     }},
};

const std::map<std::string, void (*)(long)> number_steps = {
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

const std::map<std::string, void (*)(const std::string&)> text_steps = {
    {"print", [](const std::string& text) { std::cout << text << std::endl; }},
    {"name", [](const std::string& text) { pthread_setname_np(pthread_self(), text.c_str()); }},
    {"prctl-name", [](const std::string& text) { prctl(PR_SET_NAME, text.c_str()); }},
};

Step parse_block(char**& word);

Step parse_step(char**& word) {
  const std::string name = *word++;
  if (name == "[") return parse_block(word);
  if (name == "thread") return [body = parse_step(word)] { threads.emplace_back(body); };
  if (plain_steps.contains(name)) return plain_steps.at(name);
  const std::string argument = *word++;
  if (text_steps.contains(name)) return [step = text_steps.at(name), argument] { step(argument); };
  const long number = std::stol(argument);
  if (name != "repeat") return [step = number_steps.at(name), number] { step(number); };
  return [number, body = parse_step(word)] {
    for (long i = 0; i < number; ++i) body();
  };
}

Step parse_block(char**& word) {
  std::vector<Step> steps;
  while (*word != nullptr && std::string(*word) != "]") steps.push_back(parse_step(word));
  if (*word != nullptr) ++word;
  return [steps] {
    for (const Step& step : steps) step();
  };
}

}  // namespace

int main(int /*argc*/, char** argv) {
  parse_block(++argv)();
  join_threads();
}
