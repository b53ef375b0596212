// The libraries beside the graphics APIs and the C library whose calls are recorded.
//
// Their functions have no fixed table. Each takes a place in AnnotationNames, and its FunctionId is made from that.
#pragma once

#include "wire/annotation_names.h"
#include "wire/functions.h"

namespace frametap::wire {

/// Those up to OpenMP have calls. The rest have only ranges.
enum class Library : std::uint8_t { cuda, opencl, nvvideo, mpi, openmp, openacc, v4l2 };

/// The values of --trace. The exports of each that an app could notice are in libframetap-NAME.so.
inline constexpr const char* library_names[] = {"cuda", "opencl", "nvvideo", "mpi", "openmp", "openacc", "v4l2"};
inline constexpr char library_file_prefix[] = "libframetap-";

struct Libraries {
  std::uint32_t bits = 0;

  [[nodiscard]] constexpr bool has(Library library) const { return (bits >> static_cast<int>(library) & 1) != 0; }
  constexpr Libraries& add(Library library) { return bits |= 1U << static_cast<int>(library), *this; }
};

constexpr Annotation annotation_of(Library library) {
  return Annotation{static_cast<std::uint32_t>(Annotation::cuda) + static_cast<std::uint32_t>(library)};
}

constexpr FunctionId library_function(Library library, std::uint32_t place) {
  return FunctionId{(static_cast<std::uint32_t>(library) + 1) * AnnotationNames::places + place};
}
static_assert(function_count < AnnotationNames::places);

constexpr bool is_of_library(FunctionId id) {
  return id >= library_function(Library::cuda, 0) && id < library_function(Library::openacc, 0);
}
/// Both are for an id that is of a library.
constexpr Library library_of(FunctionId id) {
  return static_cast<Library>(static_cast<std::uint32_t>(id) / AnnotationNames::places - 1);
}
constexpr std::uint32_t place_of_name(FunctionId id) {
  return static_cast<std::uint32_t>(id) % AnnotationNames::places;
}

/// Whether OS calls may be made inside it.
constexpr bool is_outer(FunctionId id) { return is_graphics(id) || is_of_library(id); }
constexpr bool is_known(FunctionId id) { return id < FunctionId{function_count} || is_of_library(id); }

}  // namespace frametap::wire
