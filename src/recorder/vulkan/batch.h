// What a queue was given, from its submission until it is reported.
#pragma once

#include "recorder/vulkan/brackets.h"

namespace frametap::recorder::vulkan {

/// The command buffers of one VkSubmitInfo, or the edge of a label on the queue itself.
struct Batch {
  Batch* following = nullptr;
  wire::Ticks issued = 0;  ///< No two batches of a queue have the same.
  wire::FunctionId function{};
  bool is_queue_label = false;
  bool is_counted = false;  ///< Its frame's GPU time depends on it.
  bool begins_call = false;
  bool ends_call = false;
  wire::GpuOutcome outcome = wire::GpuOutcome::measured;  ///< As far as is known yet.
  Bracket* bracket = nullptr;
  List<Step> steps;
  List<Run> runs;

  [[nodiscard]] bool awaits_results() const { return !is_queue_label && outcome == wire::GpuOutcome::measured; }
};

/// In order. It owns them.
class BatchList {
 public:
  BatchList() = default;
  ~BatchList() {
    while (!empty()) destroy(pop());
  }
  BatchList(const BatchList&) = delete;
  BatchList& operator=(const BatchList&) = delete;

  [[nodiscard]] bool empty() const { return first_ == nullptr; }
  [[nodiscard]] Batch* first() const { return first_; }
  [[nodiscard]] Batch* last() const { return last_; }

  void push(Batch* batch) {
    batch->following = nullptr;
    (empty() ? first_ : last_->following) = batch;
    last_ = batch;
  }
  Batch* pop() { return std::exchange(first_, first_->following); }

 private:
  Batch* first_ = nullptr;
  Batch* last_ = nullptr;
};

}  // namespace frametap::recorder::vulkan
