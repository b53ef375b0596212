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

#include <map>
#include <vector>
#include "driver.h"

namespace {

constexpr std::ptrdiff_t words_in_chunk = 65536 / 4;

/// The parts that this process has mapped, in the order of the file: the header first, and the chunks last.
std::vector<std::span<std::uint32_t>> shared_parts() {
  std::map<unsigned long, std::span<std::uint32_t>> by_offset;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("memfd:frametap") == std::string::npos) continue;
    char* rest = nullptr;
    auto* first = reinterpret_cast<std::uint32_t*>(std::strtoul(line.c_str(), &rest, 16));
    auto* last = reinterpret_cast<std::uint32_t*>(std::strtoul(rest + 1, &rest, 16));
    // A single page is the start of a part that is not in use yet, and may move.
    if (last - first >= words_in_chunk) by_offset[std::strtoul(rest + 6, nullptr, 16)] = {first, last};
  }
  std::vector<std::span<std::uint32_t>> parts;
  parts.reserve(by_offset.size());
  for (const auto& [offset, part] : by_offset) parts.push_back(part);
  return parts;
}

void flush(int times) {
  while (times-- > 0) glFlush();
}

void scribble_over_all() {
  flush(20'000);
  usleep(100'000);
  std::mt19937 random(1);
  for (const std::span<std::uint32_t> part : shared_parts()) {
    for (std::uint32_t& word : part) word = static_cast<std::uint32_t>(random());
  }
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
  const std::vector<std::span<std::uint32_t>> parts = shared_parts();
  // The first part has the counters, the owners of the chunks and the first slots.
  const std::span<std::uint32_t> places[] = {parts[0].first(64), parts[0], parts.at(1), parts.back()};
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
