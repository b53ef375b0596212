// The app's queues, and the batches that each has in flight.
//
// The app gives a queue to one thread at a time, and that thread plans and submits its batches. Any thread that has
// waited for the GPU may report them.
#pragma once

#include "recorder/vulkan/label_stack.h"
#include "recorder/vulkan/reporter.h"

namespace frametap::recorder::vulkan {

class Queue {
 public:
  Queue(Device& device, VkQueue handle, std::uint32_t family, bool is_shared);

  /// Null for one that the layer never saw.
  static Queue* find(const Device& device, VkQueue handle);
  [[nodiscard]] const Family& family() const { return family_; }

  // The steps of a call that gives the queue something, in their order.
  void begin_call();
  /// Null if there is no memory.
  Batch* plan_batch(wire::FunctionId function);
  /// Once the batch has its runs. It gets a bracket if it needs one, and an outcome if it cannot be measured.
  void equip(Batch& batch, bool is_protected);
  void end_call(const HookedCall& call);

  /// On any thread, since older versions of Vulkan let an app label a queue while it submits to it. Returns whether the
  /// frame marker has ended.
  bool add_label_edge(wire::FunctionId function, const Step& edge);

  /// Reports the batches that are done.
  void collect(bool may_skip);
  /// Reports the rest as unfinished. Returns whether the GPU is known to be done with all that the layer gave it.
  bool close();

  Queue* following = nullptr;

 private:
  wire::GpuOutcome outlook(bool is_protected);
  /// The caller holds `mutex_`.
  Batch* new_batch(wire::FunctionId function, bool is_label);
  void abandon_plan();
  void report_first();

  Device& device_;
  VkQueue handle_;
  const Family& family_;
  /// The driver, not the app, keeps the threads that use this queue apart. Then `turn_` does so in the layer.
  bool is_shared_;
  Mutex turn_;

  // For the thread whose turn it is.
  Brackets brackets_;
  BatchList planned_;
  LabelStack buffer_labels_{"vkCmdEndDebugUtilsLabelEXT"};
  bool has_told_of_obstacle_ = false;

  /// Guards the rest. It is never held across a call that can wait.
  Mutex mutex_;
  BatchList in_flight_;
  BatchList spare_;
  LabelStack queue_labels_{"vkQueueEndDebugUtilsLabelEXT"};
  wire::Ticks last_issued_ = 0;
  std::atomic<std::uint32_t> measured_in_flight_ = 0;
  Reporter reporter_;
};

/// After vkGetDeviceQueue and vkGetDeviceQueue2.
void note_queue(const HookedCall& call);
void after_queue_label(HookedCall& call);

/// After any call that may have found GPU work done. `is_lost` is what that call said of the device.
void collect_results(Device& device, bool is_lost);
/// Before the queries of a command buffer on the host's route are used again.
void read_host_results(Device& device);
/// Returns whether the layer's queries and memory can be destroyed.
bool close_queues(Device& device);

}  // namespace frametap::recorder::vulkan
