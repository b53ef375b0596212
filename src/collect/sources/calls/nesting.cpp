#include "collect/sources/calls/nesting.h"

namespace frametap::inline collect {

void Nesting::hold(NameId name, Nanoseconds start, Nanoseconds duration, NameId said_inside, SpanBatch& out) {
  held_.add(name, start, duration, said_inside);
  if (held_.size() == most_held) graphics_call_returned(Nanoseconds::min(), true, out);
}

void Nesting::graphics_call_returned(Nanoseconds start, bool is_outermost, SpanBatch& out) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < held_.size(); ++row) {
    const bool is_inside = held_.starts[row] >= start;
    if (is_inside || is_outermost) {
      out.add(held_.names[row], held_.starts[row], held_.durations[row], is_inside ? held_.inside[row] : no_name);
    } else {
      held_.set(kept++, held_.names[row], held_.starts[row], held_.durations[row], held_.inside[row]);
    }
  }
  held_.resize(kept);
}

}  // namespace frametap::inline collect
