// churn THREADS starts so many threads, ten to a frame. Each has one zone, whose name no other has.
#include <frametap/frametap.h>

#include <string>
#include <thread>
#include <vector>

int main(int /*argc*/, char** argv) {
  for (long number = 0, count = std::stol(argv[1]); number < count;) {
    std::vector<std::thread> threads(10);
    for (std::thread& thread : threads)
      thread = std::thread([name = "job " + std::to_string(number++)] { FRAMETAP_ZONE(name.c_str()); });
    for (std::thread& thread : threads) thread.join();
    frametap_frame_mark();
  }
}
