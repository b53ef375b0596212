// Which call of a graphics API or of another library, if any, the thread is inside.
#pragma once

#include <cstdint>

#include "wire/record.h"

namespace frametap::recorder {

/// How deep a wrapper is on the stack: its caller's stack pointer. It is only ever compared, never followed.
using Frame = const void*;

#define FRAMETAP_THIS_FRAME __builtin_dwarf_cfa()

class ActiveCall {
 public:
  /// `call_tag` is wire::tag(wire::Kind::call, function).
  void enter(Frame frame, std::uint64_t call_tag) {
    frame_ = frame;
    tag_ = call_tag;
  }
  void leave() { frame_ = nullptr; }
  [[nodiscard]] bool was_ever_entered() const { return tag_ != 0; }
  [[nodiscard]] bool was_left() const { return frame_ == nullptr; }

  /// Its FunctionId plus 1 if this call seems to be on the stack above `inner`, or else 0. An exception or a longjmp
  /// ends a call without telling its wrapper, so only the collector can be sure.
  [[nodiscard]] std::uint32_t around(Frame inner) const {
    return frame_ != nullptr && inner < frame_ ? wire::Record{0, tag_}.name() + 1 : 0;
  }

 private:
  Frame frame_ = nullptr;
  std::uint64_t tag_ = 0;
};

}  // namespace frametap::recorder
