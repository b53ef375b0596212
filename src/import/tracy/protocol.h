// What differs between the versions of Tracy's wire protocol: its events' numbers and sizes, and a few encodings.
// Tracy 0.9, 0.10, 0.11.0, 0.11.1, 0.12, 0.13 and 0.14.0 use protocols 63, 64, 66, 69, 74, 76 and 82.
#pragma once

#include <array>
#include <cstdint>

namespace frametap::tracy {

inline constexpr std::uint32_t oldest_protocol = 63;
inline constexpr std::uint32_t newest_protocol = 82;

/// What the decoder does with an event. Tracy has several events for most of these.
enum class Action : std::uint8_t {
  unknown,
  none,
  // These have a time that counts from the last of its thread.
  begin_zone,
  begin_zone_32,
  begin_zone_16,
  begin_named_zone,  ///< Its source location came just before it.
  end_zone,
  end_zone_32,
  end_zone_16,
  plot_integer,
  plot_float,
  plot_double,
  enter_fiber,
  leave_fiber,
  thread_time,
  // These have one that counts from the last in the queue that all threads share.
  serial_time,
  allocate,
  allocate_in_pool,
  release,
  release_in_pool,
  empty_pool,
  // The `offset` of these is 1 for that queue, and 0 for the thread's.
  begin_gpu_zone,
  begin_named_gpu_zone,
  end_gpu_zone,
  // The rest.
  gpu_time,
  new_gpu,
  name_gpu,
  calibrate_gpu,
  synchronize_gpu,
  switch_thread,
  zone_text,
  zone_value,
  message,
  literal_message,
  mark_frame,
  begin_frame,
  end_frame,
  cpu_load,
  choose_pool,
  use_location,
  say_goodbye,
  answer_location,
  // A length follows these, and then so many bytes.
  text_8,
  text_16,
  other_text_8,
  other_text_16,
  answer_string,
  answer_thread,
  answer_plot,
  answer_frame_set,
  answer_fiber,
  location_payload,
  payload_16,
  payload_32,
};

struct EventKind {
  Action action = Action::unknown;
  std::uint8_t size = 1;    ///< With the byte that has its number.
  std::uint8_t offset = 0;  ///< Of the field that the action is about, after that byte.
};

struct Protocol {
  explicit Protocol(std::uint32_t version);

  std::array<EventKind, 256> events{};
  std::size_t welcome_bytes;
  bool has_short_times;   ///< Each longer form of a zone's time then counts from where the shorter ends.
  bool has_short_texts;   ///< The same for a text's length.
  bool has_tagged_texts;  ///< A literal message has 8 bits of its own below its address.
};

/// The questions that frametap asks have the same numbers in every version.
enum class Question : std::uint8_t {
  terminate = 0,
  string = 1,
  thread = 2,
  location = 3,
  plot = 4,
  frame_set = 5,
  fiber = 7
};

}  // namespace frametap::tracy
