// The app's OpenCL queues, and the events on each whose times are still to be read.
#pragma once

#include "recorder/core/heap.h"
#include "recorder/core/mutex.h"
#include "recorder/libraries/call.h"

namespace frametap::recorder {

/// The constants of CL/cl.h that the recorder uses.
namespace cl {
inline constexpr std::uint64_t profiling = 2, on_device = 4;
inline constexpr std::uint32_t device_name = 0x102B, queue_properties = 0x1093, queue_properties_list = 0x1098,
                               kernel_name = 0x1190, event_queue = 0x11D0, event_references = 0x11D2,
                               event_status = 0x11D3, time_queued = 0x1280, time_start = 0x1282, time_end = 0x1283;
inline constexpr int profiling_not_available = -7, invalid_value = -30;
}  // namespace cl

/// The real functions, of the library that made a queue.
struct ClFunctions {
  void *event_info, *event_times, *retain_event, *release_event, *kernel_info, *device_info;

  /// `sibling` is any function of that library.
  static ClFunctions beside(void* sibling);
};

/// It stays when the app releases the queue, since events outlive it. A new queue with the same handle takes it over.
struct ClQueue {
  static constexpr std::size_t most_properties = 32;

  struct Pending {
    Word event;
    std::uint64_t kernel;  ///< The id of its name, or 0.
    std::uint32_t correlation;
  };

  Word handle = 0;
  ClFunctions real{};
  std::uint32_t device = 0;
  bool is_timed = false;
  bool hides_profiling = false;  ///< The app did not ask for it.
  /// As the app gave them, with the final 0. It is -1 for a queue that was made without a list.
  int property_count = -1;
  std::uint64_t properties[most_properties]{};

  /// It is never held across a call into the driver, which may call the app back from a thread of its own.
  Mutex mutex;
  List<Pending> pending;
  std::uint32_t first_pending = 0;
  std::atomic<bool> is_being_read{false};
  std::atomic<wire::Ticks> next_reading{0};
  ClQueue* following = nullptr;
};

/// Null if the recorder did not see it made.
ClQueue* find_cl_queue(Word handle);
/// Null if there is no memory. `device` is the handle.
ClQueue* add_cl_queue(Word handle, Word device, const ClFunctions& real);

/// Takes over a reference to the event.
void await_cl_event(ClQueue& queue, const ClQueue::Pending& pending);
bool holds_cl_event(ClQueue& queue, Word event);

/// Each stores the times of the commands that have finished, and lets go of their events.
void read_cl_events(ClQueue& queue);
void read_all_cl_events();

}  // namespace frametap::recorder
