// Times OpenCL's commands by their events. Where the app has not asked for profiling or for an event, the recorder
// adds it, and answers the app's questions as if it had not.
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/libraries/opencl_queues.h"

namespace frametap::recorder {
namespace {

/// How often a thread that only enqueues looks for finished commands.
constexpr double between_readings_ns = 2e6;

constinit std::atomic<std::uint32_t> last_correlation{0};

/// The properties are bits or a list. `changed` takes their place, unless the driver refuses it.
Word create_queue_as(LibraryCall& call, Word changed, bool has_profiling, int count) {
  const Word asked = std::exchange(call.arguments[2], changed);
  Word handle = call.run();
  const bool is_added = handle != 0 && changed != asked;
  call.arguments[2] = asked;
  if (handle == 0 && changed != asked) handle = call.pass_on();
  ClQueue* queue = handle != 0 ? add_cl_queue(handle, call.arguments[1], ClFunctions::beside(call.target())) : nullptr;
  if (queue == nullptr) return handle;
  queue->is_timed = (has_profiling || is_added) && queue->real.release_event != nullptr;
  queue->hides_profiling = is_added;
  queue->property_count = count;
  if (is_added && count > 0) copy_bytes(queue->properties, call.pointer<void>(2), static_cast<std::size_t>(count) * 8);
  return handle;
}

Word create_queue_with_list(LibraryCall& call) {
  const auto* asked = call.pointer<const std::uint64_t>(2);
  std::uint64_t list[ClQueue::most_properties + 2] = {cl::queue_properties, cl::profiling};
  std::size_t count = 0, kept = 2;
  std::uint64_t bits = 0;
  for (; asked != nullptr && asked[count] != 0; count += 2) {
    if (asked[count] == cl::queue_properties) {
      list[1] |= bits = asked[count + 1];
    } else if (kept + 2 < std::size(list)) {
      list[kept++] = asked[count], list[kept++] = asked[count + 1];
    }
  }
  const bool is_left = (bits & (cl::profiling | cl::on_device)) != 0 || count >= ClQueue::most_properties;
  return create_queue_as(call, is_left ? call.arguments[2] : to_word(list), (bits & cl::profiling) != 0,
                         asked != nullptr ? static_cast<int>(count) + 1 : 0);
}

Word enqueue(LibraryCall& call) {
  ClQueue* queue = find_cl_queue(call.arguments[0]);
  const bool is_timed = queue != nullptr && queue->is_timed && recording_is_on();
  const std::int8_t place = call.function->places.subject;
  Word own_event = 0;
  if (is_timed && call.pointer<Word>(place) == nullptr)
    call.arguments[static_cast<std::uint8_t>(place)] = to_word(&own_event);
  const Word result = call.run();
  // The functions that map return an address.
  const char* name = library_texts + call.function->symbol;
  if (after_prefix(name, "clEnqueueMap") != nullptr ? result == 0 : static_cast<int>(result) != 0) return result;
  const wire::Ticks end = call.timed.end_time();
  const std::uint32_t correlation = ++last_correlation;
  store_note(call.timed.start_time(), wire::ComputeCall{end, call.timed.function(), correlation, 0});
  const Word event = is_timed ? *call.pointer<Word>(place) : 0;
  if (event == 0) return result;
  ClQueue::Pending pending{event, 0, correlation};
  if (call.use() == LibraryUse::kernel) {
    char kernel[wire::max_label_bytes];
    const int error =
        call_in_library(queue->real.kernel_info, call.arguments[1], cl::kernel_name, sizeof kernel, kernel, nullptr);
    pending.kernel = announce_name(error == 0 ? kernel : name, 0);
  }
  if (own_event == 0) call_in_library(queue->real.retain_event, event);
  await_cl_event(*queue, pending);
  if (end >= queue->next_reading.load(std::memory_order_relaxed) || end - call.timed.start_time() > ticks_in(1e5)) {
    queue->next_reading.store(end + ticks_in(between_readings_ns), std::memory_order_relaxed);
    read_all_cl_events();
  }
  return result;
}

/// The functions that give information all end with a size, a place for the value, and one for its size.
Word answer_about_queue(LibraryCall& call) {
  read_all_cl_events();
  const ClQueue* queue = find_cl_queue(call.arguments[0]);
  const auto question = static_cast<std::uint32_t>(call.arguments[1]);
  if (queue == nullptr || !queue->hides_profiling) return call.run();
  auto* value = call.pointer<std::uint64_t>(3);
  if (question != cl::queue_properties_list || queue->property_count < 0) {
    const Word result = call.run();
    if (static_cast<int>(result) == 0 && question == cl::queue_properties && value != nullptr) *value &= ~cl::profiling;
    return result;
  }
  // The driver still says whether it knows the question.
  const std::size_t room = call.arguments[2], size = static_cast<std::size_t>(queue->property_count) * 8;
  auto* size_out = call.pointer<std::size_t>(4);
  std::size_t real_size = 0;
  call.arguments[2] = call.arguments[3] = 0, call.arguments[4] = to_word(&real_size);
  if (const Word result = call.run(); static_cast<int>(result) != 0) return result;
  if (value != nullptr && room < size) return static_cast<Word>(cl::invalid_value);
  if (value != nullptr) copy_bytes(value, queue->properties, size);
  if (size_out != nullptr) *size_out = size;
  return 0;
}

ClQueue* queue_of_event(const LibraryCall& call) {
  static constinit std::atomic<void*> asker{nullptr}, event_info{nullptr};
  if (call.use() == LibraryUse::event_times && asker.load() != call.target())
    event_info = ClFunctions::beside(call.target()).event_info, asker = call.target();
  Word handle = 0;
  call_in_library(call.use() == LibraryUse::event_info ? call.target() : event_info.load(), call.arguments[0],
                  cl::event_queue, sizeof handle, &handle, nullptr);
  return find_cl_queue(handle);
}

Word answer_about_times(LibraryCall& call) {
  const ClQueue* queue = queue_of_event(call);
  if (queue == nullptr || !queue->hides_profiling) return call.run();
  call.timed.begin(wire::Library::opencl, call.binding->name, call.frame);
  call.timed.end();
  return static_cast<Word>(cl::profiling_not_available);
}

Word answer_about_event(LibraryCall& call) {
  const Word result = call.run();
  auto* references = call.pointer<std::uint32_t>(3);
  if (static_cast<std::uint32_t>(call.arguments[1]) != cl::event_references || static_cast<int>(result) != 0 ||
      references == nullptr)
    return result;
  if (ClQueue* queue = queue_of_event(call); queue != nullptr && holds_cl_event(*queue, call.arguments[0]))
    --*references;
  return result;
}

}  // namespace

Word serve_opencl(LibraryCall& call) {
  switch (call.use()) {
    case LibraryUse::kernel:
    case LibraryUse::command:
      return enqueue(call);
    case LibraryUse::create_queue:
      return create_queue_as(call, call.arguments[2] | cl::profiling, (call.arguments[2] & cl::profiling) != 0, -1);
    case LibraryUse::create_queue_with_list:
      return create_queue_with_list(call);
    case LibraryUse::queue_info:
      return answer_about_queue(call);
    case LibraryUse::event_times:
      return answer_about_times(call);
    case LibraryUse::event_info:
      return answer_about_event(call);
    case LibraryUse::wait: {
      const Word result = call.run();
      return read_all_cl_events(), result;
    }
    case LibraryUse::release:
      return read_all_cl_events(), call.run();
    case LibraryUse::lookup: {
      auto* found = reinterpret_cast<void*>(call.run());
      return to_word(library_entry_for(call.pointer<const char>(call.function->places.subject), found));
    }
    default:
      return call.run_plainly();
  }
}

}  // namespace frametap::recorder
