// Opens and closes ranges of one kind in a tight loop, and prints the nanoseconds for each.
//
//   annotation_loop KIND COUNT
#include <frametap/frametap.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <string>

#include "floor.h"

namespace {

[[gnu::always_inline]] inline void body() { asm volatile("" ::: "memory"); }

template <class Range>
[[gnu::noinline]] double time_each(long count, Range range) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < count; ++i) range();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(count);
}

double measure(const std::string& kind, long count) {
  if (kind == "floor") return time_each(count, [] { time_call(1, body); });
  if (kind == "zone") {
    return time_each(count, [] {
      FRAMETAP_ZONE("Physics::Step");
      body();
    });
  }
  if (kind == "begin")
    return time_each(count, [] { frametap_zone_begin("Physics::Step"), body(), frametap_zone_end(); });
  if (kind == "push") return time_each(count, [] { nvtxRangePushA("Physics::Step"), body(), nvtxRangePop(); });
  if (kind == "start") return time_each(count, [] { nvtxRangeEnd(nvtxRangeStartA("Physics::Step")), body(); });
  if (kind != "registered") return time_each(count, [] { body(); });
  nvtxDomainHandle_t domain = nvtxDomainCreateA("engine");
  const nvtxEventAttributes_t event{.version = NVTX_VERSION,
                                    .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                    .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                    .message = {.registered = nvtxDomainRegisterStringA(domain, "Physics::Step")}};
  return time_each(count, [&] { nvtxDomainRangePushEx(domain, &event), body(), nvtxDomainRangePop(domain); });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::printf("%f\n", measure(argv[1], std::stol(argv[2])));
}
