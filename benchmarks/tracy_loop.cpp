// Makes so many Tracy zones as fast as it can, a hundred to a frame. Prints when it began, the seconds that it took,
// and its peak size.
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <iostream>
#include <string>
#include <tracy/Tracy.hpp>

int main(int /*argc*/, char** argv) {
  const long frames = std::stol(argv[1]) / 100;
  while (!TracyIsConnected) usleep(1000);
  const auto start = std::chrono::steady_clock::now();
  for (long frame = 0; frame < frames; ++frame) {
    ZoneScopedN("Batch");
    for (int item = 1; item < 100; ++item) {
      ZoneScopedN("Item");
    }
    FrameMark;
  }
  const auto end = std::chrono::steady_clock::now();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  using Seconds = std::chrono::duration<double>;
  std::cout << std::fixed << Seconds(start.time_since_epoch()).count() << ' ' << Seconds(end - start).count() << ' '
            << usage.ru_maxrss << std::endl;
}
