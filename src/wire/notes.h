// Notes: the events that are not calls. Each is a structure, stored as it is after a head record.
#pragma once

#include <cstdint>

#include "wire/record.h"

namespace frametap::wire {

enum class NoteType : std::uint32_t {
  frame_mark,
  label,
  range,
  gpu_batch_begun,
  gpu_batch,
  gpu_span,
  thread_mark,
  surface,
  swap_interval,
  showing,
  sync_values,
  wake,
  wait,
  socket_pair,
  file_use,
  device,
  untimed_edges,
  also_presented,
  capture_edge,
  counter_value,
  thread_name,
  context,
  gl_object,
  vulkan_object,
  object_label,
  object_change,
  vulkan_image,
  object_use,
  draws_begun,
  draws_timed,
  driver_memory,
  tracy_client,
  refresh_rate,
  resident_peak,
  stack,
  python,
  upload,
  compute_call,
  compute_work,
  compute_name,
  compute_device,
  compute_flush,
  mpi_arguments,
  mpi_rank,
  camera_frame,
  recorder_code,
  save_wanted,
};

/// Stands for a range's name: a hash of its text, never below `lowest_label`. Lower values are FunctionIds.
using Label = std::uint64_t;
inline constexpr Label lowest_label = Label{1} << 63;
inline constexpr std::size_t max_label_bytes = 1024;

/// `before` is the label of a text that this one continues.
constexpr Label label_of(const char* text, std::size_t length, Label before = 0xCBF29CE484222325) {
  Label hash = before;
  for (std::size_t i = 0; i < length; ++i) hash = (hash ^ static_cast<unsigned char>(text[i])) * 0x100000001B3;
  return hash | lowest_label;
}

/// The frame marker was reached. The head has the time at which it began.
struct FrameMark {
  static constexpr NoteType type = NoteType::frame_mark;
  Ticks end;
};

/// Stored without the unused part of `text`. It may arrive after other threads' uses of the label.
struct LabelText {
  static constexpr NoteType type = NoteType::label;
  Label label;
  char text[max_label_bytes];
};

/// A range has ended. The head has its start.
struct Range {
  static constexpr NoteType type = NoteType::range;
  Label label;
  Ticks end;
  std::uint64_t is_vulkan;
};

/// The name of the stream of frametap_frame_mark.
inline constexpr char own_frame_mark[] = "frametap_frame_mark";

/// The range of --capture-range begins or ends.
struct CaptureEdge {
  static constexpr NoteType type = NoteType::capture_edge;
  std::uint64_t is_end;
};

/// The app asks a flight recording to save.
struct SaveWanted {
  static constexpr NoteType type = NoteType::save_wanted;
  std::uint64_t unused = 0;
};

struct CounterValue {
  static constexpr NoteType type = NoteType::counter_value;
  std::uint64_t name;  ///< Its place in AnnotationNames.
  std::uint64_t bits;  ///< Of a double.
};

/// The name that NVTX has given to a thread of this process.
struct ThreadName {
  static constexpr NoteType type = NoteType::thread_name;
  std::uint64_t tid;
  char name[64];
};

/// A process numbers its Vulkan devices from 1. All of its OpenGL contexts count as one device.
using DeviceNumber = std::uint64_t;
inline constexpr DeviceNumber opengl_device = 0;

/// It may arrive after other threads' uses of the number.
struct DeviceNote {
  static constexpr NoteType type = NoteType::device;
  DeviceNumber device;
  std::uint64_t physical_device;  ///< Its handle.
  char name[256];
};

/// A batch is a context's GPU work up to a flush point, or a submission to a queue. Its two notes have the time of its
/// first call in their heads.
struct GpuBatchBegun {
  static constexpr NoteType type = NoteType::gpu_batch_begun;
  std::uint64_t context;
  DeviceNumber device = opengl_device;
};

enum class GpuOutcome : std::uint64_t {
  measured,
  disjoint,
  implausible,
  too_many,
  interrupted,
  context_lost,
  unfinished,
  untimed_queue,
  waited_for_flip,
  not_sampled
};

struct GpuBatch {
  static constexpr NoteType type = NoteType::gpu_batch;
  std::uint64_t context;
  GpuOutcome outcome;
  Ticks start;
  Ticks end;
  Ticks busy;
  Ticks certain;                        ///< The part of `busy` in which no idle time can hide.
  std::uint64_t shares_submission = 0;  ///< With the context's next batch.
};

/// What the GPU did for a range or a call. The head has the time at which the app began that.
struct GpuSpan {
  static constexpr NoteType type = NoteType::gpu_span;
  Label label;
  Ticks start;
  Ticks end;
  Ticks busy;
  std::uint64_t queue = 0;  ///< The `context` of its batches.
  DeviceNumber device = opengl_device;
};

/// Why a Vulkan command buffer has no timestamp at some place.
enum class NoStamp : std::uint8_t { none, simultaneous_use, secondary_contents, tiling, no_queries, no_result };

/// So many labels, passes or calls of a measured batch have no GPU time. The head has the batch's time.
struct UntimedEdges {
  static constexpr NoteType type = NoteType::untimed_edges;
  std::uint32_t reason;  ///< A NoStamp.
  std::uint32_t count;
};

/// A frame has ended with no present record of its own: one call presented several surfaces, or the call was no
/// graphics call. The head has the call's start.
struct AlsoPresented {
  static constexpr NoteType type = NoteType::also_presented;
  std::uint64_t surface;
  Ticks end;
};

/// The thread enters or leaves a call that blocks or was long, or ends a frame.
struct ThreadMark {
  static constexpr NoteType type = NoteType::thread_mark;
  static constexpr std::uint16_t whole = UINT16_MAX;
  std::uint32_t entered = 0;        ///< A FunctionId plus 1, or 0 if the thread is now in no such call.
  std::uint8_t has_slept = 0;       ///< 0 if, since its last mark, the thread left the CPU only against its will.
  std::uint8_t for_producer = 0;    ///< Since its last mark, it has waited for a stream's producer.
  std::uint16_t polling_share = 0;  ///< Of the time since its last mark, in parts of `whole`.
  std::int64_t cpu_time = -1;       ///< In nanoseconds. Negative where the collector sees the context switches itself.
};

/// `direct` is any other way to a display with no window system.
enum class Platform : std::uint32_t { unknown, offscreen, x11, wayland, gbm, direct };

/// Comes before the first present of a surface, as early as the surface is known.
struct SurfaceNote {
  static constexpr NoteType type = NoteType::surface;
  std::uint64_t surface;
  std::uint32_t x_window;
  Platform platform;
  char display[256];    ///< The X display's name, or the compositor's socket.
  char authority[256];  ///< XAUTHORITY, or the XDG_RUNTIME_DIR that holds the socket.
};

struct SwapInterval {
  static constexpr NoteType type = NoteType::swap_interval;
  std::uint64_t surface;
  std::int64_t interval;
};

/// For a display that only the app's process can ask.
struct RefreshRate {
  static constexpr NoteType type = NoteType::refresh_rate;
  std::uint64_t surface;
  std::int64_t period;  ///< In nanoseconds.
};

enum class ShowingSource : std::uint32_t { wayland, page_flip, display_timing, present_wait };

/// What became of a frame.
struct Showing {
  static constexpr NoteType type = NoteType::showing;
  std::uint64_t surface;
  std::int64_t frame;
  std::int64_t age;      ///< Nanoseconds from when it was shown to the head's time.
  std::int64_t refresh;  ///< The display's period in nanoseconds, or 0.
  ShowingSource source;
  std::uint32_t was_discarded;
};

/// What OML_sync_control or CHROMIUM_sync_control said after a present.
struct SyncValues {
  static constexpr NoteType type = NoteType::sync_values;
  std::uint64_t surface;
  std::int64_t vblank_time;  ///< In microseconds, on a clock of the driver's choice.
  std::int64_t vblanks;
  std::int64_t swaps;
  std::uint64_t is_egl;
};

}  // namespace frametap::wire
