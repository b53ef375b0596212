#include "recorder/vulkan/label_stack.h"

#include <algorithm>

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder::vulkan {

bool LabelStack::match(List<Step>& steps, wire::Ticks issued) {
  bool has_marker = false;
  for (Step& step : steps) {
    if (step.kind == Step::Kind::push) {
      step.index = depth_++;
      if (step.index < max_range_depth) {
        open_[step.index] = {step.label, issued, std::exchange(step.time, issued)};
      } else {
        store_text(wire::Topic::ranges_too_deep, {});
      }
    } else if (step.kind == Step::Kind::pop) {
      if (depth_ == 0) store_text(wire::Topic::unmatched_pop, {ending_function_});
      step.index = depth_ > 0 ? --depth_ : max_range_depth;
      if (step.index >= max_range_depth) continue;
      const Open& open = open_[step.index];
      // The buffer that ends a label may have been recorded before the one that begins it.
      if (open.recorded != 0 && step.time != 0 && recording.settings.trace_vulkan != 0)
        store_note(std::min(open.recorded, step.time), wire::Range{open.label, std::max(open.recorded, step.time), 1});
      step.label = open.label;
      step.time = open.issued;
      has_marker = has_marker || open.label == recording.settings.frame_marker;
    }
  }
  return has_marker;
}

}  // namespace frametap::recorder::vulkan
