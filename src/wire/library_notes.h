// The notes about CUDA, OpenCL, MPI and cameras.
#pragma once

#include "wire/libraries.h"
#include "wire/notes.h"

namespace frametap::wire {

/// A call of CUDA or OpenCL, with the number that its work on the device will have. The head has its start.
struct ComputeCall {
  static constexpr NoteType type = NoteType::compute_call;
  Ticks end;
  FunctionId function;
  std::uint32_t correlation;
  std::int32_t result;
  /// 0, or the number of a call of the driver that it made, if that differs. The call then has a note for each.
  std::uint32_t inner_correlation = 0;
};

/// What a device did. The head has the time at which the recorder learnt of it.
struct ComputeWork {
  static constexpr NoteType type = NoteType::compute_work;
  enum class Kind : std::uint8_t { kernel, copy, fill, migration, cpu_fault, gpu_fault };

  Library library{};
  Kind kind{};
  std::uint8_t direction = 0;  ///< This and the next two have the codes of model/cuda_names.h.
  std::uint8_t source = 0, destination = 0;
  std::uint8_t unused = 0;
  std::uint16_t registers = 0;
  /// In nanoseconds, and 0 if they are not known. CUDA's are on CLOCK_MONOTONIC, and OpenCL's on the device's clock.
  std::int64_t queued = 0, start = 0, end = 0;
  std::uint64_t name = 0;    ///< The id of a ComputeName.
  std::uint64_t amount = 0;  ///< Bytes, or faults.
  std::uint64_t address = 0;
  std::uint32_t correlation = 0, device = 0, context = 0, stream = 0;
  std::int32_t grid[3] = {}, block[3] = {};
  std::int32_t static_memory = 0, dynamic_memory = 0;
};

/// The name of a kernel, or the place of a page fault. It comes before the thread's first use of the id, and is stored
/// without the unused part of `text`.
struct ComputeName {
  static constexpr NoteType type = NoteType::compute_name;
  std::uint64_t id;
  char text[max_text_bytes];
};

struct ComputeDevice {
  static constexpr NoteType type = NoteType::compute_device;
  std::uint32_t library;
  std::uint32_t device;
  char name[256];
};

/// All finished work has been handed over.
struct ComputeFlush {
  static constexpr NoteType type = NoteType::compute_flush;
  std::uint32_t library;
  std::uint32_t is_last;  ///< The process is ending, or was asked for all that it has.
  std::uint64_t dropped;  ///< Records that the driver had no room for, since the last such note.
};

/// The head has the call's start. A figure is negative if the call has no such thing.
struct MpiArguments {
  static constexpr NoteType type = NoteType::mpi_arguments;
  Ticks end;
  FunctionId function;
  std::int32_t tag = -1, peer = -1, root = -1;
  std::int64_t size = -1, sent = -1, received = -1;
};

/// A process's rank among all those of its job.
struct MpiRank {
  static constexpr NoteType type = NoteType::mpi_rank;
  std::int64_t rank;
};

/// The app has taken a picture from a camera.
struct CameraFrame {
  static constexpr NoteType type = NoteType::camera_frame;
  std::int64_t age;  ///< Nanoseconds since the driver's time for it. Negative if that is on an unknown clock.
  std::uint64_t sequence;
  char device[48];
};

/// System calls from these addresses are the recorder's own.
struct RecorderCode {
  static constexpr NoteType type = NoteType::recorder_code;
  std::uint64_t begin, end;
};

/// Why a process has no CUPTI, as the first field of Topic::no_cupti.
namespace no_cupti {
inline constexpr char not_found[] = "0", needs_privilege[] = "1", other_tool[] = "2", failed[] = "3";
}

}  // namespace frametap::wire
