#include "recorder/vulkan/queues.h"

#include "recorder/core/frame_end.h"
#include "recorder/core/labels.h"
#include "recorder/core/thread_marks.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder::vulkan {
namespace {

using wire::GpuOutcome;

constexpr std::uint32_t most_in_flight = 1024;
/// VK_DEVICE_QUEUE_CREATE_INTERNALLY_SYNCHRONIZED_BIT_KHR.
constexpr VkFlags internally_synchronized = 4;

void end_frame_with(const HookedCall& call) {
  if (call.end == 0) return;
  mark_thread_at(call.end);
  end_marked_frame(call.end, call.end);
}

}  // namespace

Queue::Queue(Device& device, VkQueue handle, std::uint32_t family, bool is_shared)
    : device_(device),
      handle_(handle),
      family_(device.families[family]),
      is_shared_(is_shared),
      brackets_(device, handle, family),
      reporter_(device, family_) {
  if (family_.route == Family::Route::none) return;
  reporter_.calibrate();
  // Now, before the app's command buffers can have taken all that the driver has.
  if (const std::optional<QueryBlock> block = device.bracket_queries.take()) device.bracket_queries.give_back(*block);
}

Queue* Queue::find(const Device& device, VkQueue handle) {
  Queue* queue = device.queues.load(std::memory_order_acquire);
  while (queue != nullptr && queue->handle_ != handle) queue = queue->following;
  return queue;
}

void Queue::abandon_plan() {
  const Locked locked(mutex_);
  while (!planned_.empty()) {
    Batch* batch = planned_.pop();
    if (batch->bracket != nullptr) brackets_.give_back(batch->bracket);
    spare_.push(batch);
  }
}

void Queue::begin_call() {
  if (is_shared_) turn_.lock();
  // The last call was left by an exception, which apps throw from their debug callbacks.
  if (!planned_.empty()) abandon_plan();
}

Batch* Queue::new_batch(wire::FunctionId function, bool is_label) {
  Batch* batch = spare_.empty() ? create<Batch>() : spare_.pop();
  if (batch == nullptr) return nullptr;
  batch->issued = last_issued_ = std::max(now(), last_issued_ + 1);
  batch->function = function;
  batch->is_queue_label = is_label;
  batch->is_counted = batch->begins_call = batch->ends_call = false;
  batch->bracket = nullptr;
  batch->steps.clear();
  batch->runs.clear();
  return batch;
}

Batch* Queue::plan_batch(wire::FunctionId function) {
  const Locked locked(mutex_);
  Batch* batch = new_batch(function, false);
  if (batch == nullptr) return nullptr;
  batch->begins_call = planned_.empty();
  planned_.push(batch);
  return batch;
}

GpuOutcome Queue::outlook(bool is_protected) {
  if (device_.timing == wire::GpuTiming::none || !recording_is_on()) return GpuOutcome::unfinished;
  if (device_.is_lost.load(std::memory_order_relaxed)) return GpuOutcome::context_lost;
  if (family_.route == Family::Route::none || is_protected) {
    if (!std::exchange(has_told_of_obstacle_, true)) {
      store_text(wire::Topic::untimed_queue,
                 {is_protected ? "takes protected work" : family_.obstacle, family_.only_transfers ? "transfers" : ""});
    }
    return GpuOutcome::untimed_queue;
  }
  return measured_in_flight_.load(std::memory_order_relaxed) < most_in_flight ? GpuOutcome::measured
                                                                              : GpuOutcome::too_many;
}

void Queue::equip(Batch& batch, bool is_protected) {
  batch.outcome = outlook(is_protected);
  // Many GPUs have a queue for uploads that cannot be timed. It would leave no frame with a GPU time.
  batch.is_counted = batch.outcome != GpuOutcome::unfinished &&
                     (batch.outcome != GpuOutcome::untimed_queue || !family_.only_transfers);
  if (!batch.awaits_results() && batch.runs.empty()) return;
  if (family_.route == Family::Route::host && !batch.runs.empty()) read_host_results(device_);
  batch.bracket = brackets_.take(batch.runs, batch.awaits_results());
  if (batch.awaits_results() && (batch.bracket == nullptr || batch.bracket->closing() == VK_NULL_HANDLE))
    batch.outcome = GpuOutcome::too_many;
}

void Queue::end_call(const HookedCall& call) {
  if (call.result != VK_SUCCESS && call.result != VK_ERROR_DEVICE_LOST) abandon_plan();
  bool has_marker = false;
  while (!planned_.empty()) {
    Batch* batch = planned_.pop();
    batch->ends_call = planned_.empty();
    if (recording_is_on()) has_marker = buffer_labels_.match(batch->steps, batch->issued) || has_marker;
    if (batch->bracket != nullptr) brackets_.add_submitted(batch->bracket);
    reporter_.announce(*batch);
    const Locked locked(mutex_);
    if (batch->awaits_results()) ++measured_in_flight_;
    ++device_.unread_batches;
    in_flight_.push(batch);
  }
  if (call.result == VK_SUCCESS) brackets_.fence_if_due();
  if (is_shared_) turn_.unlock();
  if (has_marker) end_frame_with(call);
}

bool Queue::add_label_edge(wire::FunctionId function, const Step& edge) {
  const Locked locked(mutex_);
  Batch* batch = new_batch(function, true);
  if (batch == nullptr) return false;
  batch->steps.push(edge);
  const bool is_marker = queue_labels_.match(batch->steps, batch->issued);
  if (device_.times_ranges()) ++device_.unread_batches;
  (device_.times_ranges() ? in_flight_ : spare_).push(batch);
  return is_marker;
}

void Queue::report_first() {
  Batch* batch = in_flight_.pop();
  const bool has_closing = batch->bracket != nullptr && batch->awaits_results();
  reporter_.report(*batch);
  if (has_closing) batch->bracket->let_go();
  --device_.unread_batches;
  spare_.push(batch);
}

void Queue::collect(bool may_skip) {
  if (!may_skip) {
    mutex_.lock();
  } else if (!mutex_.try_lock()) {
    return;
  }
  const bool is_lost = device_.is_lost.load(std::memory_order_relaxed);
  bool is_calibrated = is_lost;
  for (; !in_flight_.empty(); report_first()) {
    Batch& batch = *in_flight_.first();
    if (!batch.awaits_results()) continue;
    if (!batch.bracket->has_results(device_)) {
      if (!is_lost) break;
      batch.outcome = GpuOutcome::context_lost;
    }
    --measured_in_flight_;
    if (!std::exchange(is_calibrated, true)) reporter_.calibrate();
  }
  mutex_.unlock();
}

bool Queue::close() {
  collect(false);
  const bool are_all_done = in_flight_.empty();
  for (; !in_flight_.empty(); report_first()) {
    if (in_flight_.first()->awaits_results()) in_flight_.first()->outcome = GpuOutcome::unfinished;
  }
  return brackets_.close(are_all_done);
}

void note_queue(const HookedCall& call) {
  Device& device = call.device();
  VkQueue handle = *call.subject<const VkQueue*>();
  const auto* info = call.hook() == wire::Hook::get_queue_2 ? call.argument<const VkDeviceQueueInfo2*>(1) : nullptr;
  const std::uint32_t family = info != nullptr ? info->queueFamilyIndex : call.argument<std::uint32_t>(1);
  const Locked locked(device.new_queues);
  if (handle == VK_NULL_HANDLE || family >= device.families.size() || Queue::find(device, handle) != nullptr) return;
  auto* queue = create<Queue>(device, handle, family, info != nullptr && (info->flags & internally_synchronized) != 0);
  if (queue == nullptr) return;
  queue->following = device.queues.load();
  device.queues.store(queue, std::memory_order_release);
}

void after_queue_label(HookedCall& call) {
  if (call.hook() == wire::Hook::insert_queue_label) {
    if (is_frame_marker(call.subject<const VkDebugUtilsLabelEXT*>()->pLabelName, -1)) end_frame_with(call);
    return;
  }
  Queue* queue = recording_is_on() ? Queue::find(call.device(), call.argument<VkQueue>(0)) : nullptr;
  if (queue == nullptr) return;
  Step edge{.kind = Step::Kind::pop, .time = call.end};
  if (call.hook() == wire::Hook::begin_queue_label) {
    const char* text = call.subject<const VkDebugUtilsLabelEXT*>()->pLabelName;
    edge = {.kind = Step::Kind::push, .label = label_for(text != nullptr ? text : "", -1), .time = call.start};
  }
  if (queue->add_label_edge(call.id, edge)) end_frame_with(call);
  queue->collect(true);
}

void collect_results(Device& device, bool is_lost) {
  if (is_lost && !device.is_lost.exchange(true)) store_text(wire::Topic::device_lost, {});
  if (device.unread_batches.load(std::memory_order_relaxed) == 0) return;
  for (Queue* queue = device.queues.load(std::memory_order_acquire); queue != nullptr; queue = queue->following)
    queue->collect(true);
}

void read_host_results(Device& device) {
  for (Queue* queue = device.queues.load(std::memory_order_acquire); queue != nullptr; queue = queue->following) {
    if (queue->family().route == Family::Route::host) queue->collect(false);
  }
}

bool close_queues(Device& device) {
  bool is_idle = true;
  for (Queue* queue = device.queues.exchange(nullptr); queue != nullptr;
       destroy(std::exchange(queue, queue->following)))
    is_idle = queue->close() && is_idle;
  return is_idle;
}

}  // namespace frametap::recorder::vulkan
