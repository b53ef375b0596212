// The 16-byte records that a thread writes and the collector reads.
//
// An event is a head record and, for some kinds, records that follow it. An event is published whole and never
// straddles two chunks.
//
//   kind      head: first   head: name   head: value   followed by
//   call      start         FunctionId   duration      nothing
//   range     start         a place      duration      nothing
//   wide      start         FunctionId   inside        {duration, 0}
//   wide_range, as wide but with a place
//   present   start         FunctionId   inside        {duration, surface}
//   stall     start         Stall        0             {duration, 0}
//   text      time          Topic        length        the bytes, padded to whole records
//   note      time          NoteType     length        the bytes of a structure of wire/notes.h, padded likewise
//
// `inside` is the FunctionId plus 1 of the graphics or library call that seems to be in progress, or 0. A place is that
// of a name in AnnotationNames.
#pragma once

#include <cstddef>
#include <cstdint>

namespace frametap::wire {

/// A reading of the recording's clock. Only the collector knows how long a tick is.
using Ticks = std::uint64_t;

enum class Kind : std::uint8_t { call = 1, range, wide, wide_range, present, stall, text, note };

/// Why the recorder held the thread up.
enum class Stall : std::uint32_t { for_collector, for_driver };

/// What a text event is about. Fields within the text are separated by NUL.
enum class Topic : std::uint32_t {
  device,                    ///< GL_RENDERER, GL_VERSION
  vulkan_driver,             ///< its version of Vulkan, its name
  exec,                      ///< working folder, program
  exec_without_environment,  ///< the same, with an environment that will not load the recorder
  exec_out_of_reach,         ///< the same, from a process that can no longer reach the collector
  exec_for_other_frametap,   ///< the same, with the channel of a frametap inside the app
  sandboxed,                 ///< a program that is about to restrict its own system calls
  isolated_library,          ///< a library opened with RTLD_DEEPBIND or dlmopen
  missing_function,          ///< a linked function that no library defines
  unknown_function,          ///< a looked-up function that is not in the registries
  out_of_stubs,              ///< a looked-up function for which no entry point was left
  no_gpu_timer,              ///< why a context cannot be timed
  rough_gpu_clock,           ///< nothing: a context's GPU clock cannot be read directly
  added_flush,               ///< nothing: a query was asked about before the app had submitted it
  compute_library,           ///< CUDA or OpenCL
  unmatched_pop,             ///< a function that ended a range when none was open
  ranges_too_deep,           ///< nothing: a range is nested too deeply to be kept
  newer_vulkan_function,     ///< a function of a device's that is not in the registry
  untimed_queue,             ///< why a queue cannot be timed; not empty if all that it does is transfers
  device_lost,               ///< nothing
  costly_timestamps,         ///< nothing
  annotations_too_deep,      ///< nothing
  annotations_left_open,     ///< nothing
  python_profiled,           ///< nothing
  python_too_deep,           ///< nothing
  second_python,             ///< its version
  layer_above,               ///< its library
  vulkan_seen,               ///< one of vulkan_use
  sampling_stopped,          ///< why
  python_without_stacks,     ///< its version
  python_marker,             ///< one of several Python functions that the frame marker names
  no_cupti,                  ///< one of wire::no_cupti, details
  other_openmp_tool,         ///< nothing
  unversioned_opencl,        ///< the library
  too_many_functions,        ///< one for which no entry point was left
};

/// How far a process got with Vulkan, in order.
namespace vulkan_use {
inline constexpr char loader[] = "0", driver[] = "1", under_opengl[] = "2", instance[] = "3";
}

inline constexpr std::size_t max_text_bytes = 4096;

struct alignas(16) Record {
  std::uint64_t first;
  std::uint64_t second;

  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(second >> 56); }
  [[nodiscard]] constexpr std::uint32_t name() const { return (second >> 32) & 0xffffff; }
  [[nodiscard]] constexpr std::uint32_t value() const { return static_cast<std::uint32_t>(second); }
};

/// The second word of a head record, less its value.
template <class Name>
constexpr std::uint64_t tag(Kind kind, Name name) {
  return static_cast<std::uint64_t>(kind) << 56 | static_cast<std::uint64_t>(name) << 32;
}

constexpr std::size_t records_for_text(std::size_t bytes) { return (bytes + sizeof(Record) - 1) / sizeof(Record); }

}  // namespace frametap::wire
