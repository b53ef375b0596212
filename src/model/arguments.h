// What only some events have: their arguments, and their links to other events. Each row repeats the event that it
// belongs to, so that the events themselves stay small and the rows can be read without them.
#pragma once

#include <array>
#include <optional>

#include "model/columns.h"

namespace frametap::inline model {

using OptionalInt64 = std::optional<std::int64_t>;
using OptionalInt32 = std::optional<std::int32_t>;

/// Of a call into a GPU's driver.
struct CallArguments {
  static constexpr TableInfo table{11, "call_arguments"};

  Span span;
  OptionalInt64 result;
  OptionalInt64 correlation;
  OptionalInt64 context;
  OptionalInt32 event_class;
  OptionalInt32 priority;  ///< Of its thread.

  static void columns(auto& row, auto& column) {
    span_columns(row.span, column);
    column("result", row.result), column("correlation", row.correlation), column("context", row.context);
    column("event_class", row.event_class), column("priority", row.priority);
  }
  [[nodiscard]] Span anchor() const { return span; }
  [[nodiscard]] bool is_sound() const { return span.name != no_name; }
};

/// A kernel, a copy or a fill, with a link to the call that launched it.
struct GpuOperation {
  static constexpr TableInfo table{12, "gpu_operations"};
  enum class Migration : std::uint8_t { none, to_device, to_host, between_devices };

  Span span;    ///< On the GPU. Its thread is the first of its process.
  Span launch;  ///< It has no name if it is not known. A migration has none.
  QueueId queue{};
  NameId base_name = no_name, mangled_name = no_name;  ///< Other spellings of a kernel's name.
  NameId gpu_name = no_name;
  NameId source_kind = no_name, destination_kind = no_name;
  OptionalInt64 correlation, bytes, address;
  OptionalInt32 device, context, green_context, stream;
  std::array<OptionalInt32, 3> grid, block;
  OptionalInt32 registers, static_memory, dynamic_memory;
  Migration migration = Migration::none;

  static void columns(auto& row, auto& column) {
    span_columns(row.span, column);
    column("launch", row.launch.name);
    column("launch_start_ns", row.launch.start, {.is_timestamp = true, .is_known = row.has_launch()});
    column("launch_duration_ns", row.launch.duration, {.is_known = row.has_launch()});
    column("launch_thread", row.launch.thread, {.is_known = row.has_launch()});
    column("device", row.queue), column("base_name", row.base_name), column("mangled_name", row.mangled_name);
    column("gpu", row.gpu_name), column("source_kind", row.source_kind);
    column("destination_kind", row.destination_kind);
    column("correlation", row.correlation), column("bytes", row.bytes), column("address", row.address);
    column("cuda_device", row.device), column("context", row.context), column("green_context", row.green_context);
    column("stream", row.stream);
    column("grid_x", row.grid[0]), column("grid_y", row.grid[1]), column("grid_z", row.grid[2]);
    column("block_x", row.block[0]), column("block_y", row.block[1]), column("block_z", row.block[2]);
    column("registers", row.registers), column("static_shared_bytes", row.static_memory);
    column("dynamic_shared_bytes", row.dynamic_memory), column("", row.migration);
  }
  [[nodiscard]] bool has_launch() const { return launch.name != no_name; }
  /// As for all GPU work, filters go by when it was issued, and by which thread.
  [[nodiscard]] Span anchor() const {
    return {has_launch() ? launch.start : span.start, {}, span.name, has_launch() ? launch.thread : span.thread};
  }
  [[nodiscard]] bool is_sound() const { return span.name != no_name && bytes.value_or(0) >> 48 == 0; }
};

struct MpiCall {
  static constexpr TableInfo table{13, "mpi_calls"};

  Span span;
  OptionalInt64 tag, rank, peer, root, size, sent, received;

  static void columns(auto& row, auto& column) {
    span_columns(row.span, column);
    column("tag", row.tag), column("rank", row.rank), column("peer", row.peer), column("root", row.root);
    column("bytes", row.size), column("sent_bytes", row.sent), column("received_bytes", row.received);
  }
  [[nodiscard]] Span anchor() const { return span; }
  [[nodiscard]] bool is_sound() const { return span.name != no_name; }
};

/// Links a range to the thread that ended it, if another thread started it.
struct RangeHandover {
  static constexpr TableInfo table{14, "range_handovers"};

  Span span;
  ThreadId ended_by{};

  static void columns(auto& row, auto& column) { span_columns(row.span, column), column("ended_by", row.ended_by); }
  [[nodiscard]] Span anchor() const { return span; }
};

/// In unified memory.
struct PageFaults {
  static constexpr TableInfo table{15, "page_faults"};

  Nanoseconds time{};
  ThreadId thread{};
  bool is_on_gpu = false;
  std::int32_t count = 0;
  OptionalInt64 address;
  NameId instruction = no_name;  ///< Of a fault on the CPU.

  static void columns(auto& row, auto& column) {
    column("time_ns", row.time, timestamp), column("thread", row.thread), column("on_gpu", row.is_on_gpu);
    column("count", row.count), column("address", row.address), column("instruction", row.instruction);
  }
  [[nodiscard]] Span anchor() const { return {time, {}, no_name, thread}; }
};

/// A packet's stay in one of Windows' queues for the GPU.
struct QueuedPacket {
  static constexpr TableInfo table{16, "queued_packets"};

  Span span;  ///< Its name is the queue's.
  NameId type = no_name, engine = no_name;
  OptionalInt64 gpu, context, node;

  static void columns(auto& row, auto& column) {
    span_columns(row.span, column);
    column("type", row.type), column("engine", row.engine);
    column("gpu", row.gpu), column("context", row.context), column("node", row.node);
  }
  [[nodiscard]] Span anchor() const { return {span.start, {}, no_name, span.thread}; }
};

}  // namespace frametap::inline model
