// What only some spans have, and only in Nsight Systems' exports: correlation ids, grids, bytes, ranks and addresses.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "model/timeline.h"

namespace frametap::inline model {

/// Nothing where the file has no such column, or no value in it.
using OptionalInt64 = std::optional<std::int64_t>;
using OptionalInt32 = std::optional<std::int32_t>;

struct DetailedCall {
  Span span{};
  OptionalInt64 result;
  OptionalInt64 correlation;
  OptionalInt64 context;
  OptionalInt32 event_class;
  OptionalInt32 priority;  ///< Of its thread.
};

/// The ways to spell a kernel's name besides the whole, demangled one.
struct KernelSpellings {
  OptionalInt64 base;
  OptionalInt64 mangled;
};

/// A kernel, a copy or a fill. The span's thread is the first of its process.
struct CudaWork {
  enum class Migration : std::uint8_t { none, to_device, to_host, between_devices };

  Span span{};
  DeviceId device_id{};
  KernelSpellings spellings;
  OptionalInt64 correlation;
  OptionalInt64 bytes;
  OptionalInt64 address;
  OptionalInt32 device, context, green_context, stream;
  std::array<OptionalInt32, 3> grid, block;
  OptionalInt32 registers, static_memory, dynamic_memory;
  OptionalInt32 source_kind, destination_kind;
  Migration migration = Migration::none;
};

struct MpiCall {
  Span span{};
  OptionalInt64 tag, rank, peer, root, size, sent, received;
};

struct PageFaults {
  Nanoseconds time{};
  ThreadId thread{};
  std::int64_t count = 0;
  OptionalInt64 address;
  std::string instruction;  ///< Of a fault on the CPU.
};

/// A packet's stay in one of Windows' queues for the GPU.
struct QueuedPacket {
  struct Queue {
    std::string type;
    std::string name;
    std::string engine;
    OptionalInt64 gpu, context, node;

    auto operator<=>(const Queue&) const = default;
  };

  Nanoseconds start{};
  Nanoseconds end{};
  ThreadId thread{};
  Queue queue;
};

/// Each function makes a new pass, in no particular order.
class Details {
 public:
  template <class T>
  using Visit = const std::function<void(const T&)>&;

  virtual ~Details() = default;

  /// Of CUDA or Vulkan.
  virtual void calls(Category category, Visit<DetailedCall> visit) const = 0;
  /// Kernels, or copies and fills.
  virtual void cuda_work(Category category, Visit<CudaWork> visit) const = 0;
  virtual void mpi_calls(Visit<MpiCall> visit) const = 0;
  /// Both are false if such faults were not recorded.
  virtual bool cpu_faults(Visit<PageFaults> visit) const = 0;
  virtual bool gpu_faults(Visit<PageFaults> visit) const = 0;
  virtual void queued_packets(Visit<QueuedPacket> visit) const = 0;

  /// Of one of KernelSpellings.
  [[nodiscard]] virtual std::string spelling(std::int64_t id) const = 0;
  [[nodiscard]] virtual std::string memory_kind(std::int32_t kind) const = 0;
  [[nodiscard]] virtual std::string cuda_device(ThreadId thread, std::int32_t device) const = 0;
  /// Whether a range that was started so was ended by another thread.
  [[nodiscard]] virtual bool changes_thread(const Span& range) const = 0;
};

}  // namespace frametap::inline model
