// Amounts of work that do not depend on how fast the machine is.
#pragma once

#include "model/columns.h"

namespace frametap::inline model {

/// Data that the app handed to a GL buffer or texture.
struct Upload {
  static constexpr TableInfo table{25, "uploads"};

  ThreadId thread{};
  Nanoseconds time{};
  std::int64_t bytes = 0;

  static void columns(auto& row, auto& column) {
    column("thread", row.thread), column("time_ns", row.time, timestamp), column("bytes", row.bytes);
  }
  [[nodiscard]] Span anchor() const { return {time, {}, no_name, thread}; }
  [[nodiscard]] bool is_sound() const { return bytes >> 48 == 0; }
};

/// The instructions that all of the app's processes had run in user code by a time.
struct InstructionCount {
  static constexpr TableInfo table{26, ""};

  Nanoseconds time{};
  std::int64_t total = 0;

  static void columns(auto& row, auto& column) { column("", row.time, timestamp), column("", row.total); }
  [[nodiscard]] bool is_sound() const { return total >= 0; }
};

}  // namespace frametap::inline model
