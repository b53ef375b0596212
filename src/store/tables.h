// Table blocks: rows of integers, which hold GPU work, thread states, display times, swap intervals and counters.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/raw_vector.h"
#include "model/capture.h"
#include "model/measures.h"
#include "store/layout.h"

namespace frametap::store {

/// When a frame reached the display, or FrameStream::discarded.
struct Showing {
  StreamId stream;
  std::int64_t frame;
  Nanoseconds time;
};

struct IntervalChange {
  StreamId stream;
  FrameStream::SwapInterval change;
};

/// The block that holds each kind of item.
template <class T>
inline constexpr BlockType table_type = BlockType::end;
template <>
inline constexpr BlockType table_type<GpuWork> = BlockType::gpu_work;
template <>
inline constexpr BlockType table_type<StateSpan> = BlockType::thread_states;
template <>
inline constexpr BlockType table_type<Showing> = BlockType::showings;
template <>
inline constexpr BlockType table_type<IntervalChange> = BlockType::swap_intervals;
template <>
inline constexpr BlockType table_type<CounterSample> = BlockType::counters;
template <>
inline constexpr BlockType table_type<Message> = BlockType::messages;

/// Appends a payload of between 1 and max_rows items.
template <class T>
void pack_items(std::span<const T> items, std::vector<std::uint8_t>& out);

/// Reused from block to block.
struct TableScratch {
  RawVector<std::uint8_t> planes;
  RawVector<std::int64_t> values;  ///< Column after column.
};

/// Throws Malformed, also if an item does not fit the capture.
template <class T>
void unpack_items(Bytes payload, const Capture& capture, TableScratch& scratch, std::vector<T>& items);

}  // namespace frametap::store
