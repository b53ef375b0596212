// Follows contexts through the app's calls, runs their hooks, and decides which calls can do without.
#pragma once

#include <cstdint>

#include "recorder/gl/hooked_call.h"
#include "wire/record.h"

namespace frametap::recorder {

/// Bits of ThreadStream::hot_classes. A function of no class is never hot.
namespace call_class {
inline constexpr std::uint8_t ordinary = 1;
inline constexpr std::uint8_t gpu_work = 2;       ///< Hot while a piece of work is open already.
inline constexpr std::uint8_t flush = 4;          ///< Hot while there is no batch to end or to collect.
inline constexpr std::uint8_t near_queries = 8;   ///< Hot in a context that is not timed.
inline constexpr std::uint8_t state_getter = 16;  ///< Hot in a context that has no disjoint flag.
inline constexpr std::uint8_t binding = 32;       ///< Hot in a context whose bindings are not followed.
}  // namespace call_class

std::uint8_t class_of(wire::FunctionId function);

/// `submits` is false for a present that sends nothing to the GPU.
void context_before_call(const HookedCall& call, bool submits);
void context_after_call(const HookedCall& call, Word result, wire::Ticks start, wire::Ticks end);

/// For a frame that ends with no call of OpenGL's.
void end_frame_in_current_context();

}  // namespace frametap::recorder
