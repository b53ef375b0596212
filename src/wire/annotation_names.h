// The names of zones, NVTX ranges, counters and libraries' functions, in one hash table that all recorded processes
// share. A name's place in it stands for the name, so a range fits in one record.
#pragma once

#include <atomic>
#include <cstdint>

namespace frametap::wire {

/// Each is also the place of the name that stands for all of its kind that found no room.
enum class Annotation : std::uint32_t {
  zone,
  push_pop,
  start_end,
  mark,
  counter,
  nvtx_text,
  // The calls or ranges of each wire::Library.
  cuda,
  opencl,
  nvvideo,
  mpi,
  openmp,
  openacc,
  v4l2,
  openmp_range,
};
inline constexpr std::uint32_t annotation_kinds = 14;

/// It is followed by its text, and then its source: a zone's file, or a range's domain. Both end with a NUL.
struct AnnotationName {
  Annotation kind;
  std::uint32_t line;
  std::uint32_t text_length;
  std::uint32_t source_length;
};

struct AnnotationNames {
  static constexpr std::uint32_t places = 1 << 17;
  static constexpr std::uint32_t most_names = 100'000;
  static constexpr std::uint32_t text_bytes = 12 << 20;

  struct Place {
    std::atomic<std::uint64_t> hash;  ///< 0 if it is free.
    /// Where its AnnotationName ends in `texts`. 0 until that is written, which is just after the place is taken.
    std::atomic<std::uint32_t> text;
    std::uint32_t token;  ///< The recorder's own.
  };

  struct Totals {
    std::atomic<std::uint32_t> count;
    std::atomic<std::uint32_t> used_bytes;
  };

  Place table[places];
  char texts[text_bytes];
};

}  // namespace frametap::wire
