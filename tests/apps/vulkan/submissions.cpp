// The renderer's command buffers and submissions.
//
//   next            ends the command buffer; the next command begins another
//   split           the same, and what follows goes into another VkSubmitInfo of the call
//   submit, submit2
//   record 'N KIND...' ... end      a buffer that is kept. Kinds: simultaneous, secondary, in-pass, stereo
//   use N, execute 'N N...'         puts a kept buffer into the submission, or into the current buffer
#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>
#include <sstream>

#include "future.h"
#include "renderer.h"

namespace {

struct InFlight {
  VkFence fence;
  std::vector<VkCommandBuffer> buffers;
};

/// Of one thread, for one queue.
struct Recording {
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer open = VK_NULL_HANDLE;
  std::vector<std::vector<VkCommandBuffer>> batches{1};
  std::vector<VkCommandBuffer> for_one_use;
  std::vector<VkCommandBuffer> free;
  std::vector<VkFence> free_fences;
  std::deque<InFlight> in_flight;
};

thread_local long queue_number = 1;
thread_local std::map<const Queue*, Recording> recordings;
std::map<long, VkCommandBuffer> kept;
std::map<long, VkSemaphore> semaphores;
thread_local std::vector<VkSemaphore> to_await;

Recording& recording() { return recordings[&current_queue()]; }

VkCommandBuffer allocate(bool is_secondary) {
  VkCommandPool& pool = recording().pool;
  if (pool == VK_NULL_HANDLE) {
    pool = gpu().make<VkCommandPool>(
        vkCreateCommandPool, vkDestroyCommandPool,
        VkCommandPoolCreateInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, current_queue().family});
  }
  const VkCommandBufferAllocateInfo info{
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
      is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  vkAllocateCommandBuffers(gpu().device, &info, &buffer);
  return buffer;
}

void end_buffer() {
  if (VkCommandBuffer open = std::exchange(recording().open, nullptr)) vkEndCommandBuffer(open);
}

void record(const std::string& text) {
  const auto is = [&](const char* kind) { return text.find(kind) != std::string::npos; };
  const Target& target = gpu().targets[0][is("stereo") ? 1 : 0];
  const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, nullptr,
                                                 is("in-pass") ? target.pass : nullptr};
  const VkFlags flags = (is("simultaneous") ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0) |
                        (is("in-pass") ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0);
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, flags, &inherited};
  VkCommandBuffer& buffer = kept[std::stol(text)];
  if (buffer == VK_NULL_HANDLE) buffer = allocate(is("secondary") || is("in-pass"));
  vkBeginCommandBuffer(recording().open = buffer, &info);
  if (is("in-pass")) vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, target.pipeline);
}

void execute(const std::string& numbers) {
  std::vector<VkCommandBuffer> buffers;
  std::istringstream words(numbers);
  for (long number = 0; words >> number;) buffers.push_back(kept.at(number));
  vkCmdExecuteCommands(commands(), buffers.size(), buffers.data());
}

/// `send` makes the call.
void submit_with(const std::function<VkResult(VkQueue, VkFence)>& send) {
  end_buffer();
  Recording& own = recording();
  if (own.free_fences.empty())
    own.free_fences.push_back(
        gpu().make<VkFence>(vkCreateFence, vkDestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}));
  const std::lock_guard lock(current_queue().mutex);
  if (check(send(current_queue().handle, own.free_fences.back()))) {
    own.in_flight.push_back({own.free_fences.back(), std::exchange(own.for_one_use, {})});
    own.free_fences.pop_back();
  }
  own.batches = {{}};
}

void submit_2() {
  submit_with([](VkQueue queue, VkFence fence) {
    std::deque<std::vector<VkCommandBufferSubmitInfo>> lists;
    std::vector<VkSubmitInfo2> infos;
    for (const auto& batch : recording().batches) {
      auto& list = lists.emplace_back();
      for (VkCommandBuffer buffer : batch)
        list.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, buffer});
      infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 0, nullptr, static_cast<std::uint32_t>(list.size()),
                       list.data()});
    }
    return vkQueueSubmit2(queue, infos.size(), infos.data(), fence);
  });
}

VkSemaphore semaphore(long number) {
  VkSemaphore& known = semaphores[number];
  if (known == VK_NULL_HANDLE)
    known = gpu().make<VkSemaphore>(vkCreateSemaphore, vkDestroySemaphore,
                                    VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
  return known;
}

}  // namespace

Queue& current_queue() { return gpu().queues.at(queue_number - 1); }

VkCommandBuffer commands() {
  Recording& own = recording();
  if (own.open != VK_NULL_HANDLE) return own.open;
  if (own.free.empty()) own.free.push_back(allocate(false));
  own.open = own.free.back();
  own.free.pop_back();
  own.for_one_use.push_back(own.open);
  own.batches.back().push_back(own.open);
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  vkBeginCommandBuffer(own.open, &info);
  return own.open;
}

void submit(const std::vector<VkSemaphore>& awaited, const std::vector<VkSemaphore>& signalled) {
  std::vector<VkSemaphore> all_awaited = std::exchange(to_await, {});
  all_awaited.insert(all_awaited.end(), awaited.begin(), awaited.end());
  submit_with([&](VkQueue queue, VkFence fence) {
    const std::vector<VkFlags> stages(all_awaited.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    std::vector<VkSubmitInfo> infos;
    for (const auto& batch : recording().batches)
      infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr,
                       static_cast<std::uint32_t>(batch.size()), batch.data()});
    VkSubmitInfo& last = infos.back();
    const std::vector<std::uint32_t> masks(last.commandBufferCount, 1);
    const VkDeviceGroupSubmitInfo group{
        VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO, nullptr, 0, nullptr, last.commandBufferCount, masks.data()};
    const VkProtectedSubmitInfo protection{VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, nullptr, VK_TRUE};
    const void* chain = options.contains("masks") ? &group : nullptr;
    if (options.contains("protected-work")) chain = &protection;
    const Future future{.next = chain};
    last = {last.sType,
            options.contains("future") ? &future : chain,
            static_cast<std::uint32_t>(all_awaited.size()),
            all_awaited.data(),
            stages.data(),
            last.commandBufferCount,
            last.pCommandBuffers,
            static_cast<std::uint32_t>(signalled.size()),
            signalled.data()};
    return vkQueueSubmit(queue, infos.size(), infos.data(), fence);
  });
}

void throttle(long most) {
  for (Recording& own = recording(); std::ssize(own.in_flight) > most; own.in_flight.pop_front()) {
    const InFlight& oldest = own.in_flight.front();
    if (vkWaitForFences(gpu().device, 1, &oldest.fence, VK_TRUE, UINT64_MAX) != VK_SUCCESS) continue;
    vkResetFences(gpu().device, 1, &oldest.fence);
    own.free_fences.push_back(oldest.fence);
    own.free.insert(own.free.end(), oldest.buffers.begin(), oldest.buffers.end());
  }
}

void forget_recordings(const Gpu& gpu) {
  for (const Queue& queue : gpu.queues) recordings.erase(&queue);
  kept.clear();
  semaphores.clear();
}

void add_submission_steps(Steps& steps) {
  steps.plain.insert({
      {"next", end_buffer},
      {"end", end_buffer},
      {"split", [] { end_buffer(), recording().batches.emplace_back(); }},
      {"submit", [] { submit(); }},
      {"submit2", submit_2},
      {"wait", [] { throttle(0); }},
      {"poll",
       [] {
         while (vkGetFenceStatus(gpu().device, recording().in_flight.back().fence) == VK_NOT_READY) {
         }
       }},
      {"finish", [] { check(vkDeviceWaitIdle(gpu().device)); }},
      {"reset-pool", [] { vkResetCommandPool(gpu().device, recording().pool, 0); }},
  });
  steps.with_number.insert({
      {"queue", [](long n) { queue_number = n; }},
      {"throttle", throttle},
      {"use", [](long n) { end_buffer(), recording().batches.back().push_back(kept.at(n)); }},
      {"free", [](long n) { vkFreeCommandBuffers(gpu().device, recording().pool, 1, &kept.at(n)), kept.erase(n); }},
      {"submit-and-signal", [](long n) { submit({}, {semaphore(n)}); }},
      {"await", [](long n) { to_await.push_back(semaphore(n)); }},
  });
  steps.with_text.insert({{"record", record}, {"execute", execute}});
}
