// What a command buffer does, as far as timing goes: its work, its timestamps, and the edges of what is to be timed.
//
// An edge takes the time of a timestamp that no work separates it from. So it has one even where none may be written,
// as between a suspended render pass and its resumption.
#pragma once

#include <cstdint>

#include "recorder/vulkan/query_allocator.h"
#include "wire/notes.h"
#include "wire/object_notes.h"

namespace frametap::recorder::vulkan {

struct Step {
  /// The work from one `drawing` to the next has one shader and one render target.
  enum class Kind : std::uint8_t { work, stamp, push, pop, begin_pass, end_pass, begin_call, end_call, drawing };

  Kind kind;
  wire::NoStamp why_none = wire::NoStamp::none;  ///< Of an edge: why no timestamp was written at it.
  std::uint8_t views = 1;                        ///< Of a stamp: how many queries it has.
  bool follows_in_subpass = false;               ///< Of a stamp: the one before it is in the same subpass.
  /// Of a stamp, its run's place times block_size, plus its place in that. Of a submitted label, its depth.
  /// Of a drawing, the number of its draws.
  std::uint32_t index = 0;
  wire::Label label = 0;  ///< A label's name, or a FunctionId.
  /// In a command buffer: when the app recorded this edge of a label, if the other is in another buffer.
  /// In a batch: when the label's first edge was submitted, or the stamp's time once that is read. Otherwise 0.
  wire::Ticks time = 0;
  wire::Drawing drawing{};

  [[nodiscard]] bool opens() const {
    return kind == Kind::push || kind == Kind::begin_pass || kind == Kind::begin_call || kind == Kind::drawing;
  }
};

/// The last of its work and its timestamps, if it has either.
inline std::optional<Step::Kind> last_on_gpu(const List<Step>& steps) {
  for (std::uint32_t i = steps.size(); i-- > 0;) {
    if (steps[i].kind == Step::Kind::work || steps[i].kind == Step::Kind::stamp) return steps[i].kind;
  }
  return std::nullopt;
}

/// The queries of one block that a command buffer writes.
struct Run {
  QueryBlock block;
  std::uint32_t used;
  bool is_own;  ///< If not, it is a secondary buffer's.
};

}  // namespace frametap::recorder::vulkan
