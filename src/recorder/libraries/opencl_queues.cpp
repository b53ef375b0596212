#include "recorder/libraries/opencl_queues.h"

#include <cstdlib>

#include "recorder/core/handle_map.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "recorder/loader/modules.h"
#include "recorder/loader/scope.h"

namespace frametap::recorder {
namespace {

/// Beyond this many on one queue, commands are not timed.
constexpr std::uint32_t most_pending = 1 << 18;

constinit HandleMap<ClQueue, 6> cl_queues;
constinit std::atomic<ClQueue*> first_cl_queue{nullptr};
constinit std::atomic<long> process_with_cl_queues{0};

std::uint32_t number_of_device(Word handle, const ClFunctions& real) {
  static constinit std::atomic<Word> devices[64]{};
  std::uint32_t number = 0;
  for (Word seen = 0; number + 1 < std::size(devices); ++number, seen = 0) {
    if (devices[number].compare_exchange_strong(seen, handle) || seen == handle) break;
  }
  wire::ComputeDevice note{static_cast<std::uint32_t>(wire::Library::opencl), number, {}};
  call_in_library(real.device_info, handle, cl::device_name, sizeof note.name - 1, note.name, nullptr);
  store_note(now(), note);
  return number;
}

/// Returns false if the command is still to finish.
bool read_event(const ClQueue& queue, const ClQueue::Pending& pending) {
  wire::ComputeWork work{wire::Library::opencl,
                         pending.kernel != 0 ? wire::ComputeWork::Kind::kernel : wire::ComputeWork::Kind::copy};
  int status = 0;
  call_in_library(queue.real.event_info, pending.event, cl::event_status, sizeof status, &status, nullptr);
  if (status > 0) return false;
  const auto read = [&](std::uint32_t which, std::int64_t& time) {
    return call_in_library(queue.real.event_times, pending.event, which, sizeof time, &time, nullptr) == 0;
  };
  if (status < 0 || !read(cl::time_queued, work.queued) || !read(cl::time_start, work.start) ||
      !read(cl::time_end, work.end))
    work.end = 0;
  work.name = pending.kernel, work.correlation = pending.correlation, work.device = queue.device;
  store_note(now(), work);
  call_in_library(queue.real.release_event, pending.event);
  return true;
}

/// The oldest that is pending, after `finished` of them have been dropped.
std::optional<ClQueue::Pending> next_pending(ClQueue& queue, std::uint32_t finished) {
  const Locked locked(queue.mutex);
  if ((queue.first_pending += finished) * 2 >= queue.pending.size())
    queue.pending.drop_first(std::exchange(queue.first_pending, 0));
  return queue.pending.empty() ? std::nullopt : std::optional(queue.pending[queue.first_pending]);
}

void read_at_exit() {
  // A forked child has the handler, but none of the driver's threads.
  if (process_with_cl_queues.load() != system_call(SYS_getpid)) return;
  read_all_cl_events();
  store_note(now(), wire::ComputeFlush{static_cast<std::uint32_t>(wire::Library::opencl), 1, 0});
}

}  // namespace

ClFunctions ClFunctions::beside(void* sibling) {
  const Module module = module_with_code_at(sibling);
  // A tool that stands in front of the loader may have only some of its functions.
  const auto find = [&](const char* name) {
    void* own = module.definition(name);
    return own != nullptr ? own : find_for_linked_call(name, sibling);
  };
  return {find("clGetEventInfo"), find("clGetEventProfilingInfo"), find("clRetainEvent"),
          find("clReleaseEvent"), find("clGetKernelInfo"),         find("clGetDeviceInfo")};
}

ClQueue* find_cl_queue(Word handle) { return handle != 0 ? cl_queues.find(&cl_queues, handle) : nullptr; }

ClQueue* add_cl_queue(Word handle, Word device, const ClFunctions& real) {
  const OwnWork work;
  ClQueue* queue = find_cl_queue(handle);
  if (queue == nullptr) {
    if ((queue = cl_queues.insert(&cl_queues, handle)) == nullptr) return nullptr;
    for (queue->following = first_cl_queue.load(); !first_cl_queue.compare_exchange_weak(queue->following, queue);) {
    }
  }
  // It is registered after the driver's own handlers, and so runs before they take the driver apart.
  if (process_with_cl_queues.exchange(system_call(SYS_getpid)) == 0) std::atexit(read_at_exit);
  queue->handle = handle, queue->real = real, queue->device = number_of_device(device, real);
  return queue;
}

void await_cl_event(ClQueue& queue, const ClQueue::Pending& pending) {
  {
    const Locked locked(queue.mutex);
    if (queue.pending.size() - queue.first_pending < most_pending && queue.pending.push(pending)) return;
  }
  call_in_library(queue.real.release_event, pending.event);
}

bool holds_cl_event(ClQueue& queue, Word event) {
  const Locked locked(queue.mutex);
  return std::any_of(queue.pending.begin() + queue.first_pending, queue.pending.end(),
                     [event](const ClQueue::Pending& each) { return each.event == event; });
}

void read_cl_events(ClQueue& queue) {
  if (queue.is_being_read.exchange(true)) return;
  const OwnWork work;
  for (auto next = next_pending(queue, 0); next && read_event(queue, *next);) next = next_pending(queue, 1);
  queue.is_being_read.store(false);
}

void read_all_cl_events() {
  for (ClQueue* queue = first_cl_queue.load(); queue != nullptr; queue = queue->following) read_cl_events(*queue);
}

}  // namespace frametap::recorder
