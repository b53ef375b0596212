// What the scripted CUDA driver, its CUPTI and the runtime in the test program say to each other in private.
//
// The GPU runs one thing after another, each for as many microseconds as a kernel's first argument says. A copy moves
// 1,000 bytes in each. These variables change the driver:
//
//   CUDA_NAME            the GPU's name
//   CUDA_SLEEPS          a wait sleeps, where by default it spins
//   CUDA_SHORT           its records have only a quarter of each kernel's time
//   CUDA_TWO_NUMBERS     a call of the driver inside one of the runtime has a correlation id of its own
//
// And these CUPTI:
//
//   CUPTI_RELEASE        11.4, 11.8, 12.9 or 13.0: the layout of its records. 11.4 has only the wall clock.
//   CUPTI_PARSER         a real libcupti, which then steps through the records and names the callbacks
//   CUPTI_ERROR          what cuptiSubscribe gives
//   CUPTI_ENABLE_ERROR   what cuptiActivityEnable gives
//   CUPTI_NO_UM          it has no counters of unified memory
//   CUPTI_DROP, CUPTI_ZERO   it drops every Nth record, or leaves its times at 0
#pragma once

#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace scripted {

struct CudaWork {
  enum class Kind { kernel, to_device, to_host, fill, peer_copy, migration_in, migration_out, cpu_fault, gpu_fault };

  Kind kind;
  const char* name = nullptr;
  std::uint64_t amount = 0, address = 0;
  std::int64_t start = 0, end = 0;  ///< On CLOCK_MONOTONIC.
  std::uint32_t correlation = 0;
};

struct CudaTool {
  void (*on_call)(int domain, unsigned id, const char* name, bool is_exit, std::uint32_t correlation,
                  const int* result);
  void (*on_work)(const CudaWork& work);
  void (*on_started)();
};

/// What cuGetExportTable gives.
struct CudaInside {
  const CudaTool* tool;
  void (*enter)(int domain, unsigned id, const char* name);
  int (*leave)(int domain, unsigned id, const char* name, int result);
  /// With no time, it is only told of.
  void (*run)(CudaWork work, std::int64_t microseconds);
  bool is_capturing;
};

inline std::int64_t time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline long number_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::strtol(value, nullptr, 10) : 0;
}

}  // namespace scripted
