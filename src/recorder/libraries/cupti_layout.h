// The numbers and offsets of CUPTI that the recorder relies on. They are the same from CUDA 11.4 to 13, since its
// records only grow at their ends. A test compares them with NVIDIA's headers.
#pragma once

#include <cstddef>

namespace frametap::recorder::cupti {

enum Error : int { lacks_privilege = 35, has_subscriber = 39 };
enum Domain : int { driver_api = 1, runtime_api = 2, resource = 3 };
enum Activity : int { copy = 1, fill = 2, kernel = 10, peer_copy = 22, unified_memory = 25 };
enum Counter : unsigned { to_device = 1, to_host = 2, cpu_fault = 3, gpu_fault = 4, between_devices = 8 };
inline constexpr int init_finished = 5, zeroed_buffers = 5, forced_flush = 1;
inline constexpr unsigned on_all_devices = 2;

/// CUpti_CallbackData.
struct Callback {
  int is_exit;
  const char* function;
  const void* parameters;
  const int* result;
  const char* symbol;
  void* context;
  unsigned context_id;
  unsigned long* user_data;
  unsigned correlation;
};

/// CUpti_ActivityUnifiedMemoryCounterConfig.
struct CounterSetting {
  unsigned scope, kind, device, is_enabled;
};

namespace at {

/// In every record that the recorder reads.
inline constexpr std::size_t start = 16, end = 24;

namespace kernel {
inline constexpr std::size_t registers = 6, device = 40, context = 44, stream = 48, grid = 52, block = 64,
                             static_memory = 76, dynamic_memory = 80, correlation = 92, name = 104;
}
/// For copies and fills.
namespace transfer {
inline constexpr std::size_t direction = 4, source = 5, destination = 6, bytes = 8, device = 32, context = 36,
                             stream = 40, correlation = 44, peer_correlation = 60, filled_memory = 50;
}
namespace counter {
inline constexpr std::size_t kind = 4, value = 8, address = 32, source = 40, destination = 44;
}

}  // namespace at

}  // namespace frametap::recorder::cupti
