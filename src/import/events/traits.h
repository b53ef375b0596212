// What a function does, by the same table that the recorder has.
#pragma once

#include "model/capture.h"
#include "wire/functions.h"

namespace frametap::inline importers {

inline Traits traits_of(wire::FunctionId function) {
  const auto has = [bits = wire::function(function).traits](std::uint8_t trait) { return (bits & trait) != 0; };
  return {has(wire::trait::present),     has(wire::trait::draw),     has(wire::trait::gpu_work),
          has(wire::trait::flush_point), has(wire::trait::blocking), has(wire::trait::display_wait)};
}

/// The other libraries have no such table, so their functions go by name.
inline Traits traits_of_library_call(std::string_view name, Category category) {
  const auto has = [name](auto... parts) { return ((name.find(parts) != std::string_view::npos) || ...); };
  switch (category.api) {
    case Api::cuda:
      return {.gpu_work = has("Launch", "Memcpy", "Memset") && !has("HostFunc"),
              .blocking = has("Synchronize") || (has("Memcpy") && !has("Async"))};
    case Api::opencl:
      return {.gpu_work = has("Enqueue") && !has("Marker", "Barrier", "WaitFor"),
              .blocking = has("Finish", "clWaitFor", "EnqueueRead", "EnqueueWrite", "EnqueueMap")};
    case Api::nvvideo:
      return {.blocking = has("EncLockBitstream", "MapVideoFrame")};
    default:
      return {.blocking = layer_of(category) == Layer::library};
  }
}

}  // namespace frametap::inline importers
