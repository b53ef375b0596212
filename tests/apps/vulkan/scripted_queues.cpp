// The scripted driver's queues. Each has a thread, which does what the GPU would at the time when it would.
#include <algorithm>

#include "future.h"
#include "scripted_vulkan.h"

void VkQueue_T::start() {
  worker = std::thread([this] {
    std::unique_lock lock(scripted::world);
    for (;; jobs.pop_front(), scripted::world_changed.notify_all()) {
      scripted::world_changed.wait(lock, [this] { return !jobs.empty(); });
      if (!jobs.front()) return;
      const std::function<void()> job = jobs.front();
      lock.unlock();
      job();
      lock.lock();
    }
  });
}

void VkQueue_T::stop() {
  {
    const std::lock_guard lock(scripted::world);
    jobs.emplace_back();
  }
  scripted::world_changed.notify_all();
  worker.join();
}

namespace scripted {

bool wait_for(const Signal& signal, std::uint64_t timeout) {
  const Time deadline = now() + static_cast<Time>(std::min<std::uint64_t>(timeout, 1'000'000'000'000));
  std::unique_lock lock(world);
  world_changed.wait_for(lock, std::chrono::nanoseconds(deadline - now()), [&] { return signal.time != never; });
  const Time time = signal.time;
  lock.unlock();
  sleep_until(std::min(time, deadline));
  return time <= deadline;
}

namespace {

std::atomic<long> waits = 0;

Signal& signal_of(void* handle) { return *static_cast<Signal*>(handle); }

void set(void* handle, Time time) {
  const std::lock_guard lock(world);
  signal_of(handle).time = time;
  world_changed.notify_all();
}

struct Batch {
  std::vector<VkSemaphore> awaited;
  std::vector<VkCommandBuffer> buffers;
  std::vector<VkSemaphore> signalled;
};

Batch batch_of(const VkSubmitInfo& info) {
  const auto* group = find_in_chain<VkDeviceGroupSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
  require(group == nullptr ||
              std::count(group->pCommandBufferDeviceMasks, group->pCommandBufferDeviceMasks + group->commandBufferCount,
                         1) == info.commandBufferCount,
          "a command buffer with no device mask");
  if (const auto* future = find_in_chain<Future>(info.pNext, Future::type)) future->show("submission");
  return {{info.pWaitSemaphores, info.pWaitSemaphores + info.waitSemaphoreCount},
          {info.pCommandBuffers, info.pCommandBuffers + info.commandBufferCount},
          {info.pSignalSemaphores, info.pSignalSemaphores + info.signalSemaphoreCount}};
}

Batch batch_of(const VkSubmitInfo2& info) {
  Batch batch;
  for (std::uint32_t i = 0; i < info.commandBufferInfoCount; ++i)
    batch.buffers.push_back(info.pCommandBufferInfos[i].commandBuffer);
  return batch;
}

void run(VkQueue queue, const Batch& batch, Time submitted) {
  Execution gpu{queue, std::max(submitted, queue->busy_until)};
  for (VkSemaphore semaphore : batch.awaited) {
    wait_for(signal_of(semaphore));
    gpu.time = std::max(gpu.time, signal_of(semaphore).time);
    set(semaphore, never);
  }
  for (VkCommandBuffer buffer : batch.buffers) {
    for (const auto& command : buffer->commands) {
      if (!queue->device->is_lost) command(gpu);
    }
  }
  require(!gpu.is_suspended, "a render pass that is left suspended");
  queue->busy_until = gpu.time;
  sleep_until(gpu.time);
  for (VkCommandBuffer buffer : batch.buffers) --buffer->pending;
  for (VkSemaphore semaphore : batch.signalled) set(semaphore, gpu.time);
}

template <class Info>
VkResult submit(VkQueue queue, std::uint32_t count, const Info* infos, VkFence fence) {
  static std::atomic<int> until_lost = static_cast<int>(setting("GPU_LOST_AT", 1e9));
  if (count > 0 && --until_lost == 0) queue->device->is_lost = true;
  if (queue->device->is_lost) return VK_ERROR_DEVICE_LOST;
  const std::lock_guard lock(world);
  for (std::uint32_t i = 0; i < count; ++i) {
    const Batch batch = batch_of(infos[i]);
    for (VkCommandBuffer buffer : batch.buffers)
      require(buffer->pending++ == 0 || buffer->is_simultaneous, "a command buffer that is submitted while pending");
    queue->jobs.emplace_back([queue, batch, time = now()] { run(queue, batch, time); });
  }
  require(fence == VK_NULL_HANDLE || signal_of(fence).time == never, "a fence that is signalled already");
  if (fence != VK_NULL_HANDLE) queue->jobs.emplace_back([queue, fence] { set(fence, queue->busy_until); });
  world_changed.notify_all();
  return VK_SUCCESS;
}

VkResult wait_until_idle(VkQueue queue) {
  std::unique_lock lock(world);
  world_changed.wait(lock, [queue] { return queue->jobs.empty(); });
  return queue->device->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkQueue queue_of(VkDevice device, std::uint32_t family, std::uint32_t index, VkFlags flags) {
  VkQueue queue = &device->queues.at({family, index});
  require(queue->flags == flags, "a queue that is asked for without its flags");
  return queue;
}

const auto create_signal = [](VkDevice device, auto, auto, auto* out) {
  ++device->objects;
  *out = reinterpret_cast<std::remove_pointer_t<decltype(out)>>(new Signal);
  return VK_SUCCESS;
};
const auto destroy_signal = [](VkDevice device, auto handle, auto) { --device->objects, delete &signal_of(handle); };

}  // namespace

Functions queue_functions() {
  return {
      SCRIPTED(vkGetDeviceQueue,
               [](auto device, auto family, auto index, auto out) { *out = queue_of(device, family, index, 0); }),
      SCRIPTED(vkGetDeviceQueue2,
               [](auto device, auto info, auto out) {
                 *out = queue_of(device, info->queueFamilyIndex, info->queueIndex, info->flags);
               }),
      SCRIPTED(vkQueueSubmit, submit<VkSubmitInfo>),
      SCRIPTED(vkQueueSubmit2, submit<VkSubmitInfo2>),
      SCRIPTED(vkCreateFence, create_signal),
      SCRIPTED(vkCreateSemaphore, create_signal),
      SCRIPTED(vkDestroyFence, destroy_signal),
      SCRIPTED(vkDestroySemaphore, destroy_signal),
      SCRIPTED(vkResetFences, [](auto, auto, auto fences) { return set(*fences, never), VK_SUCCESS; }),
      SCRIPTED(vkGetFenceStatus,
               [](auto device, auto fence) {
                 const std::lock_guard lock(world);
                 return device->is_lost                  ? VK_ERROR_DEVICE_LOST
                        : signal_of(fence).time <= now() ? VK_SUCCESS
                                                         : VK_NOT_READY;
               }),
      SCRIPTED(vkWaitForFences,
               [](auto device, auto, auto fences, auto, auto timeout) {
                 ++waits;
                 return device->is_lost                         ? VK_ERROR_DEVICE_LOST
                        : wait_for(signal_of(*fences), timeout) ? VK_SUCCESS
                                                                : VK_TIMEOUT;
               }),
      SCRIPTED(vkQueueWaitIdle, [](auto queue) { return ++waits, wait_until_idle(queue); }),
      SCRIPTED(vkDeviceWaitIdle,
               [](auto device) {
                 ++waits;
                 for (auto& [place, queue] : device->queues) wait_until_idle(&queue);
                 return device->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
               }),
      {"countOfWaits", reinterpret_cast<PFN_vkVoidFunction>(+[] { return waits.load(); })},
  };
}

}  // namespace scripted
