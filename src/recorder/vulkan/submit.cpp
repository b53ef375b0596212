#include "recorder/vulkan/submit.h"

#include <algorithm>

#include "recorder/vulkan/command_buffers.h"
#include "recorder/vulkan/queues.h"

namespace frametap::recorder::vulkan {
namespace {

using Kind = Step::Kind;

/// How the two versions of the call list their command buffers.
template <class Info>
struct Version;

template <>
struct Version<VkSubmitInfo> {
  using Entry = VkCommandBuffer;
  static constexpr auto count = &VkSubmitInfo::commandBufferCount;
  static constexpr auto entries = &VkSubmitInfo::pCommandBuffers;

  static VkCommandBuffer handle_of(Entry entry) { return entry; }
  static Entry entry_for(VkCommandBuffer handle) { return handle; }
  static bool is_protected(const VkSubmitInfo& info) {
    const auto* found = find_in_chain<VkProtectedSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    return found != nullptr && found->protectedSubmit != VK_FALSE;
  }
};

template <>
struct Version<VkSubmitInfo2> {
  using Entry = VkCommandBufferSubmitInfo;
  static constexpr auto count = &VkSubmitInfo2::commandBufferInfoCount;
  static constexpr auto entries = &VkSubmitInfo2::pCommandBufferInfos;

  static VkCommandBuffer handle_of(const Entry& entry) { return entry.commandBuffer; }
  static Entry entry_for(VkCommandBuffer handle) {
    return {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, handle};
  }
  static bool is_protected(const VkSubmitInfo2& info) { return (info.flags & VK_SUBMIT_PROTECTED_BIT) != 0; }
};

/// A submission to a group of GPUs has a mask for each command buffer. Only a group of one is timed, so all are 1.
/// Returns where their number goes.
std::optional<std::uint32_t*> widen_device_masks(const void*& chain, std::uint32_t most, Scratch& scratch) {
  const auto* given = find_in_chain<VkDeviceGroupSubmitInfo>(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
  if (given == nullptr) return nullptr;
  auto* masks = scratch.make<std::uint32_t>(most);
  VkDeviceGroupSubmitInfo* copy = masks != nullptr ? scratch.unshare(chain, given) : nullptr;
  if (copy == nullptr) return std::nullopt;
  std::fill_n(masks, most, 1);
  copy->pCommandBufferDeviceMasks = masks;
  return &copy->commandBufferCount;
}

/// The app may record the buffer anew as soon as the GPU is done with it, so the batch takes a copy of its log.
void add_buffer(Batch& batch, CommandBuffer* buffer) {
  const CommandLog* log = buffer != nullptr ? &buffer->log : nullptr;
  const std::uint32_t base = Bracket::first_of_runs + batch.runs.size() * block_size;
  if (log != nullptr) {
    for (const Run& run : log->runs()) batch.runs.push(run);
  }
  if (log == nullptr || !log->is_whole() || batch.runs.has_failed() ||
      !batch.steps.reserve(batch.steps.size() + log->steps().size() + 1)) {
    batch.steps.push({Kind::work});
    return;
  }
  const bool is_repeat = buffer->was_submitted.exchange(true, std::memory_order_relaxed);
  for (Step step : log->steps()) {
    if (step.kind == Kind::stamp) step.index += base;
    if (is_repeat) step.time = 0;
    batch.steps.push(step);
  }
}

/// `has_stamp_nearby` if the submission ends after it, or it comes in a suspended render pass.
bool must_begin_batch(CommandBuffer& buffer, const Batch& batch, bool has_stamp_nearby) {
  const CommandLog& log = buffer.log;
  // Its labels then get the time of the bracket's start.
  if (log.has_only_edges() && !has_stamp_nearby && last_on_gpu(batch.steps) == Kind::work) return true;
  // A buffer that comes a second time needs its queries read and reset in between.
  return log.is_simultaneous() && !log.runs().empty() && std::exchange(buffer.last_batch, batch.issued) == batch.issued;
}

template <class Info>
void plan_batches(HookedCall& call, Queue& queue, Info& info) {
  using V = Version<Info>;
  const std::uint32_t count = info.*V::count;
  const typename V::Entry* given = info.*V::entries;
  // At worst, each buffer gets a bracket of its own.
  const std::uint32_t most = 3 * count;
  auto* entries = call.scratch.make<typename V::Entry>(most);
  const std::optional<std::uint32_t*> mask_count =
      queue.family().route != Family::Route::none ? widen_device_masks(info.pNext, most, call.scratch) : nullptr;
  if (entries == nullptr || !mask_count) return;

  std::uint32_t used = 0;
  bool is_suspended = false;
  for (std::uint32_t first = 0, next = 0; first < count; first = next) {
    Batch* batch = queue.plan_batch(call.id);
    for (; next < count && batch != nullptr; ++next) {
      CommandBuffer* buffer = command_buffers.find(&call.device(), reinterpret_cast<Word>(V::handle_of(given[next])));
      if (buffer != nullptr) {
        if (must_begin_batch(*buffer, *batch, is_suspended || next + 1 == count)) break;
        is_suspended = buffer->log.ends_suspended(is_suspended);
      }
      add_buffer(*batch, buffer);
    }
    if (batch == nullptr) next = count;
    if (batch != nullptr) queue.equip(*batch, V::is_protected(info));
    const Bracket* bracket = batch != nullptr ? batch->bracket : nullptr;
    if (bracket != nullptr) entries[used++] = V::entry_for(bracket->opening());
    for (std::uint32_t i = first; i < next; ++i) entries[used++] = given[i];
    if (bracket != nullptr && bracket->closing() != VK_NULL_HANDLE) entries[used++] = V::entry_for(bracket->closing());
  }
  info.*V::count = used;
  info.*V::entries = entries;
  if (*mask_count != nullptr) **mask_count = used;
}

template <class Info>
void plan_submission(HookedCall& call, Queue& queue) {
  const auto count = call.argument<std::uint32_t>(1);
  Info* infos = count > 0 ? call.scratch.copy(call.subject<const Info*>(), count) : nullptr;
  if (infos == nullptr) return;
  call.replace_subject(infos);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (infos[i].*Version<Info>::count > 0) plan_batches(call, queue, infos[i]);
  }
}

}  // namespace

void before_submit(HookedCall& call) {
  Queue* queue = Queue::find(call.device(), call.argument<VkQueue>(0));
  call.plan = queue;
  if (queue == nullptr) return;
  queue->begin_call();
  if (call.hook() == wire::Hook::submit) return plan_submission<VkSubmitInfo>(call, *queue);
  plan_submission<VkSubmitInfo2>(call, *queue);
}

void after_submit(HookedCall& call) {
  if (call.plan != nullptr) static_cast<Queue*>(call.plan)->end_call(call);
}

}  // namespace frametap::recorder::vulkan
