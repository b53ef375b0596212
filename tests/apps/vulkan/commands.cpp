// What the renderer records.
//
//   pass 'KIND...' ... end-pass     kinds: plain, dynamic, suspend, resume, secondaries, stereo
//   draw N, dispatch N, copy N
//   push NAME ... pop               also as marker-push and marker-pop, and as queue-push and queue-pop
#include <cstdio>
#include <numeric>

#include "renderer.h"

namespace {

thread_local bool is_dynamic = false;
thread_local VkPipeline pipeline_to_bind = VK_NULL_HANDLE;

void begin_pass(const std::string& kinds) {
  const auto is = [&](const char* kind) { return kinds.find(kind) != std::string::npos; };
  is_dynamic = is("dynamic") || is("suspend") || is("resume");
  const Target& target = gpu().targets[is_dynamic ? 1 : 0][is("stereo") ? 1 : 0];
  const VkRect2D area{{}, {side, side}};
  const VkClearValue black{};
  if (!is("resume")) add_barrier(gpu().image);
  pipeline_to_bind = target.pipeline;
  if (!is_dynamic) {
    const VkRenderPassBeginInfo info{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, target.pass, target.framebuffer, area, 1, &black};
    return vkCmdBeginRenderPass(
        commands(), &info,
        is("secondaries") ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
  }
  const VkRenderingAttachmentInfo colour{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                         .imageView = target.view,
                                         .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  const VkFlags flags =
      (is("suspend") ? VK_RENDERING_SUSPENDING_BIT : 0) | (is("resume") ? VK_RENDERING_RESUMING_BIT : 0);
  const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, flags, area, 1, target.view_mask, 1, &colour};
  vkCmdBeginRendering(commands(), &info);
}

void end_pass() {
  is_dynamic ? vkCmdEndRendering(commands()) : vkCmdEndRenderPass(commands());
  pipeline_to_bind = VK_NULL_HANDLE;
}

void draw(long number) {
  if (VkPipeline pipeline = std::exchange(pipeline_to_bind, nullptr))
    vkCmdBindPipeline(commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  vkCmdDraw(commands(), 3, 1, 3 * number, 0);
}

void dispatch(long groups) {
  vkCmdBindPipeline(commands(), VK_PIPELINE_BIND_POINT_COMPUTE, gpu().compute);
  vkCmdDispatch(commands(), groups, 1, 1);
}

void copy(long bytes) {
  const VkBufferCopy region{0, 1 << 19, static_cast<VkDeviceSize>(bytes)};
  vkCmdCopyBuffer(commands(), gpu().buffer, gpu().buffer, 1, &region);
}

void print_pixels() {
  const VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                 .imageExtent = {side, side, 1}};
  add_barrier();
  vkCmdCopyImageToBuffer(commands(), gpu().image, VK_IMAGE_LAYOUT_GENERAL, gpu().buffer, 1, &region);
  submit();
  throttle(0);
  std::printf("pixels %08x\n", std::accumulate(gpu().mapped, gpu().mapped + side * side, 0U,
                                               [](unsigned hash, unsigned pixel) { return hash * 31 + pixel; }));
}

#define LABEL_FUNCTION(name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance(), #name))

VkDebugUtilsLabelEXT label(const std::string& name) {
  return {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name.c_str()};
}

}  // namespace

void add_barrier(VkImage image, VkImageLayout layout) {
  constexpr VkFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  constexpr VkFlags access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, access, access};
  const VkImageMemoryBarrier change{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    nullptr,
                                    access,
                                    layout == VK_IMAGE_LAYOUT_GENERAL ? access : 0,
                                    VK_IMAGE_LAYOUT_UNDEFINED,
                                    layout,
                                    VK_QUEUE_FAMILY_IGNORED,
                                    VK_QUEUE_FAMILY_IGNORED,
                                    image,
                                    {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS}};
  const std::uint32_t images = image != VK_NULL_HANDLE ? 1 : 0;
  vkCmdPipelineBarrier(commands(), all, all, 0, 1 - images, &memory, 0, nullptr, images, &change);
}

void add_command_steps(Steps& steps) {
  steps.plain.insert({
      {"end-pass", end_pass},
      {"barrier", [] { add_barrier(); }},
      {"pixels", print_pixels},
      {"pop",
       [] {
         DEVICE_FUNCTION(vkCmdEndDebugUtilsLabelEXT)
         (commands());
       }},
      {"marker-pop",
       [] {
         DEVICE_FUNCTION(vkCmdDebugMarkerEndEXT)
         (commands());
       }},
      {"queue-pop",
       [] {
         LABEL_FUNCTION(vkQueueEndDebugUtilsLabelEXT)
         (current_queue().handle);
       }},
  });
  steps.with_number.insert({
      {"draw", draw},
      {"dispatch", dispatch},
      {"copy", copy},
  });
  steps.with_text.insert({
      {"pass", begin_pass},
      {"push",
       [](const std::string& name) {
         const VkDebugUtilsLabelEXT info = label(name);
         LABEL_FUNCTION(vkCmdBeginDebugUtilsLabelEXT)(commands(), &info);
       }},
      {"marker-push",
       [](const std::string& name) {
         const VkDebugMarkerMarkerInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_MARKER_MARKER_INFO_EXT, nullptr, name.c_str()};
         DEVICE_FUNCTION(vkCmdDebugMarkerBeginEXT)(commands(), &info);
       }},
      {"insert",
       [](const std::string& name) {
         const VkDebugUtilsLabelEXT info = label(name);
         LABEL_FUNCTION(vkCmdInsertDebugUtilsLabelEXT)(commands(), &info);
       }},
      {"queue-insert",
       [](const std::string& name) {
         const VkDebugUtilsLabelEXT info = label(name);
         LABEL_FUNCTION(vkQueueInsertDebugUtilsLabelEXT)(current_queue().handle, &info);
       }},
      {"queue-push",
       [](const std::string& name) {
         const VkDebugUtilsLabelEXT info = label(name);
         LABEL_FUNCTION(vkQueueBeginDebugUtilsLabelEXT)(current_queue().handle, &info);
       }},
  });
}
