// Makes calls, and writes over the memory that it shares with frametap.
//
//   scribbler all           once, over all of it
//   scribbler SEED ROUNDS   a few words at a time, while threads go on calling
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <fstream>
#include <random>
#include <span>
#include <string>
#include <thread>

#include "driver.h"

namespace {

constexpr std::size_t words_in_chunk = 65536 / 4;

/// The header, and then the chunks that this process has had.
std::span<std::uint32_t> shared_words() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("memfd:frametap") == std::string::npos || line.find(" rw") == std::string::npos) continue;
    char* rest = nullptr;
    auto* first = reinterpret_cast<std::uint32_t*>(std::strtoul(line.c_str(), &rest, 16));
    return {first, reinterpret_cast<std::uint32_t*>(std::strtoul(rest + 1, nullptr, 16))};
  }
  std::abort();
}

void flush(int times) {
  while (times-- > 0) glFlush();
}

void scribble_over_all() {
  flush(20'000);
  usleep(100'000);
  std::mt19937 random(1);
  for (std::uint32_t& word : shared_words()) word = static_cast<std::uint32_t>(random());
  usleep(50'000);
  flush(20'000);
}

void scribble_here_and_there(unsigned long seed, unsigned long rounds) {
  std::atomic<bool> is_done = false;
  std::thread caller([&] {
    for (; !is_done; usleep(100)) flush(200), eglSwapBuffers(0, 1);
  });
  flush(20'000);
  std::mt19937 random(seed);
  const std::span<std::uint32_t> all = shared_words();
  // The start has the counters, the owners of the chunks and the first slots. The end has the newest chunks.
  const std::span<std::uint32_t> places[] = {all.first(64), all.first(3 * words_in_chunk), all.last(4 * words_in_chunk),
                                             all};
  for (; rounds > 0; --rounds) {
    const std::span<std::uint32_t> place = places[(seed + random() % 2) % std::size(places)];
    std::uint32_t& word = place[random() % place.size()];
    const std::uint32_t values[] = {
        0, 1, ~0U, word + 1, word ^ 1U << random() % 32, static_cast<std::uint32_t>(random())};
    word = values[random() % std::size(values)];
    flush(20);
  }
  is_done = true;
  caller.join();
}

}  // namespace

int main(int argc, char** argv) {
  argc == 2 ? scribble_over_all() : scribble_here_and_there(std::stoul(argv[1]), std::stoul(argv[2]));
  std::puts("survived");
}
