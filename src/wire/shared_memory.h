// The memory that the collector makes and every recorded process maps: a header, then the chunks.
//
// A thread claims a slot and writes into a chain of chunks. The collector follows each chain and frees the chunks that
// it has left behind. The app can overwrite any of this, so the collector checks all that it reads.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <array>
#include "wire/annotation_names.h"
#include "wire/clock.h"
#include "wire/functions.h"
#include "wire/libraries.h"
#include "wire/liveness_mutex.h"
#include "wire/notes.h"
#include "wire/record.h"
#include "wire/tracy.h"

namespace frametap::wire {

inline constexpr std::uint32_t layout_version = 10;
inline constexpr std::uint32_t max_threads = 3072;
inline constexpr std::uint32_t chunk_count = 4096;
inline constexpr std::size_t chunk_bytes = std::size_t{64} * 1024;

/// Each part of the memory begins at a multiple of this, and so on a page whatever the page size.
inline constexpr std::size_t largest_page = std::size_t{64} * 1024;
/// How many full chunks may wait for the collector before their writers wait too.
inline constexpr std::uint32_t max_backlog_chunks = 256;

/// A chunk's index plus one, so that zeroed memory means none.
using ChunkLink = std::uint32_t;

struct alignas(64) Chunk {
  static constexpr std::uint32_t capacity = (chunk_bytes - 64) / sizeof(Record);

  std::atomic<std::uint32_t> used;  ///< Stored, with release, after the records that it covers.
  std::atomic<ChunkLink> next;      ///< Once set, `used` is final.
  alignas(64) Record records[capacity];
};
static_assert(sizeof(Chunk) == chunk_bytes);

/// Lane 0 takes a thread's records. Lane 1 takes those of a signal handler that interrupted a write to lane 0.
inline constexpr std::size_t lane_count = 2;

enum class SlotState : std::uint32_t { free, claimed, live };

struct alignas(64) ThreadSlot {
  std::atomic<SlotState> state;
  std::uint32_t process;  ///< A serial number: each fork and each exec gets a new one.
  std::uint64_t pthread;
  std::uint32_t has_foreign_ids;  ///< Its pid and tid are not those that the collector sees.
  LivenessMutex lifeline;
  /// The first chunk that the collector has not finished. The thread sets it once; the collector moves it on.
  std::atomic<ChunkLink> oldest[lane_count];
  /// Addresses in the app, of the structures of wire/whereabouts.h.
  std::uint64_t latest_graphics_call;
  std::uint64_t whereabouts;
  char name[16];
  char program[64];
  /// OS calls that were timed but fell below the threshold. They count towards the overhead.
  alignas(64) std::atomic<std::uint64_t> short_calls;
  std::atomic<Ticks> own_time;                ///< Spent on GPU queries, display timing and thread marks.
  std::atomic<std::uint64_t> unmarked_calls;  ///< Blocking calls that came too fast for a thread mark each.
};

/// `automatic` is `ranges`, but `frame` on a tiling GPU.
enum class GpuTiming : std::uint32_t { none, frame, ranges, calls, shaders, automatic };

/// Where the states of the app's threads come from.
enum class StateSource : std::uint32_t { none, scheduler_statistics, context_switches };

struct Settings {
  Clock clock;
  std::uint32_t trace_opengl;
  std::uint32_t trace_vulkan;
  std::uint32_t trace_os;
  std::uint32_t trace_nvtx;
  std::uint32_t trace_tracy;
  std::uint32_t profile_python;
  std::uint32_t track_memory;
  Ticks os_threshold;
  double ticks_per_ns;  ///< Right to a few parts in ten thousand.
  GpuTiming opengl_timing;
  GpuTiming vulkan_timing;
  std::uint32_t time_display;
  Label frame_marker;                ///< A FunctionId, the label of a range, or no_marker.
  Label capture_range;               ///< 0 for none.
  Label capture_domain;              ///< 0 for any.
  std::uint64_t pid_namespace;       ///< The collector's, by inode. 0 if it has no /proc of its own.
  std::uint64_t sample_period;       ///< In nanoseconds. With 0, no stacks are taken at all.
  std::uint32_t frame_marker_every;  ///< So many markers make one frame. 0 counts as 1.
  char python_marker[128];           ///< The frame marker's name, if it could be that of a Python function.
  Libraries libraries;               ///< Those that are traced.
  Libraries preloaded;               ///< Those whose exports are in LD_PRELOAD.
  std::uint32_t trace_system_calls;
  std::uint32_t is_jetson;

  /// Whether the sizes of textures and images are needed.
  [[nodiscard]] bool follows_storage() const {
    return track_memory != 0 || opengl_timing == GpuTiming::shaders || vulkan_timing == GpuTiming::shaders;
  }
  [[nodiscard]] bool traces(FunctionId graphics_function) const {
    return (is_vulkan(graphics_function) ? trace_vulkan : trace_opengl) != 0;
  }
};

inline constexpr Label no_marker = function_count;

inline constexpr std::size_t token_length = 32;

/// What every recorded process needs from its start.
struct Counters {
  std::uint32_t version;
  std::uint32_t fingerprint;  ///< Of the function table, which both sides must share.
  char token[token_length];
  Settings settings;
  LivenessMutex collector;
  std::atomic<std::uint32_t> stopped;
  StateSource state_source;                     ///< Set before the app starts.
  std::uint32_t samples_with_timers;            ///< So is this.
  std::atomic<std::uint32_t> hears_x_presents;  ///< Then no process need ask its driver for sync values.
  /// Of the display that the collector last heard of. Each is 0 until it is known.
  std::atomic<Ticks> refresh_period;
  std::atomic<Ticks> recent_vblank;
  std::atomic<std::uint32_t> last_process;
  std::atomic<std::uint32_t> slots_ever_used;
  std::atomic<std::uint64_t> lost_events;  ///< For want of a slot or a chunk.
  std::atomic<std::uint64_t> lost_stacks;
  std::atomic<Ticks> last_unload;  ///< When some process last began or ended a dlclose, or began an exec.
  std::atomic<std::uint32_t> lacked_address_space;      ///< Some process could not map a part.
  std::atomic<std::uint32_t> chunk_owner[chunk_count];  ///< A slot's index plus one, or 0 if free.
  TracyGates tracy;
  std::atomic<std::uint32_t> wants_all_compute_work;  ///< The app is about to be ended.
  std::atomic<std::uint32_t> used_child_rules;        ///< A bit for each.
  AnnotationNames::Totals annotation_totals;
};

struct Header : Counters {
  char before_slots[largest_page / 2 - sizeof(Counters)];
  ThreadSlot slots[max_threads];
  char after_slots[largest_page / 2];
  AnnotationNames annotation_names;
};

/// A recorded process maps the memory in parts, each when it first needs it. The whole would count against the
/// process's limits on address space and on locked memory.
struct Part {
  std::size_t begin;
  std::size_t end;
};

inline constexpr std::size_t header_bytes = sizeof(Header);
inline constexpr std::size_t shared_memory_bytes = header_bytes + chunk_count * chunk_bytes;

constexpr std::size_t offset_of_chunk(ChunkLink link) { return header_bytes + (link - 1) * chunk_bytes; }

inline constexpr std::size_t offset_of_slots = largest_page / 2;
inline constexpr std::size_t offset_of_names = sizeof(Header) - sizeof(AnnotationNames);
inline constexpr std::size_t offset_of_texts = offset_of_names + offsetof(AnnotationNames, texts);

/// The first has the header up to its first slots. No slot, text or chunk lies in two parts.
inline constexpr auto parts = [] {
  std::array<Part, 19> all{};
  std::size_t count = 0;
  const auto add = [&](std::size_t end) { all[count] = {count > 0 ? all[count - 1].end : 0, end}, ++count; };
  for (const std::size_t end : {largest_page, offset_of_names, offset_of_texts, offset_of_texts + largest_page,
                                offset_of_texts + 16 * largest_page, header_bytes})
    add(end);
  for (ChunkLink last = 1; last <= chunk_count; last *= 2) add(offset_of_chunk(last + 1));
  return all;
}();
static_assert(offset_of_names == offset_of_slots * 2 + sizeof(Header::slots));
static_assert(parts.back().end == shared_memory_bytes && offset_of_names % largest_page == 0 &&
              offset_of_texts % largest_page == 0 && largest_page % sizeof(ThreadSlot) == 0);

constexpr std::size_t part_at(std::size_t offset) {
  std::size_t part = 0;
  while (part + 1 < parts.size() && parts[part].end <= offset) ++part;
  return part;
}

}  // namespace frametap::wire
