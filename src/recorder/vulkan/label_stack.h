// Pairs the edges of labels in the order in which a queue gets them, whatever command buffers they are in.
#pragma once

#include "recorder/gpu/range_sums.h"
#include "recorder/vulkan/steps.h"

namespace frametap::recorder::vulkan {

class LabelStack {
 public:
  /// For messages.
  explicit LabelStack(const char* ending_function) : ending_function_(ending_function) {}

  /// Gives each edge its depth, its name and the time when its label was first submitted. Records the CPU's time for a
  /// label whose edges both have one. Returns whether the frame marker has ended.
  bool match(List<Step>& steps, wire::Ticks issued);

 private:
  struct Open {
    wire::Label label;
    wire::Ticks issued;
    wire::Ticks recorded;
  };

  const char* ending_function_;
  std::uint32_t depth_ = 0;
  Open open_[max_range_depth]{};
};

}  // namespace frametap::recorder::vulkan
