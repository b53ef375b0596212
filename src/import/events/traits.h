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

}  // namespace frametap::inline importers
