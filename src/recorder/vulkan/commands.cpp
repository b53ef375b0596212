// Shows the app's commands to the log of their buffer.
#include "recorder/core/labels.h"
#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/vulkan/command_buffers.h"
#include "recorder/vulkan/device.h"
#include "recorder/vulkan/render_passes.h"

namespace frametap::recorder::vulkan {
namespace {

using wire::Hook;

bool is_timed_by_itself(const HookedCall& call) {
  return call.device().timing == wire::GpuTiming::calls && call.has(wire::trait::gpu_work);
}

void bind_pipeline(const HookedCall& call, CommandBuffer& buffer) {
  const auto point = call.argument<std::uint32_t>(1);
  if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) buffer.graphics_pipeline = call.subject<Word>();
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) buffer.compute_pipeline = call.subject<Word>();
  if (point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR) buffer.ray_pipeline = call.subject<Word>();
}

void follow_drawing(const HookedCall& call, CommandBuffer& buffer) {
  if (call.has(wire::trait::draw)) return buffer.log.draw_with(buffer.graphics_pipeline);
  const char* name = wire::name_of(call.id);
  if (after_prefix(name, "vkCmdDispatch") != nullptr) return buffer.log.draw_with(buffer.compute_pipeline);
  if (after_prefix(name, "vkCmdTraceRays") != nullptr) return buffer.log.draw_with(buffer.ray_pipeline);
  // A barrier counts for the work that it waits for.
  if (call.has(wire::trait::gpu_work) || !buffer.log.has_drawing()) buffer.log.draw_with(std::nullopt);
}

wire::Drawing target_of(VkImageView first, VkImageView second) {
  return {.target = reinterpret_cast<Word>(first),
          .second_target = reinterpret_cast<Word>(second),
          .target_kind = wire::ObjectKind::vulkan_view};
}

wire::Drawing target_of(const VkRenderPassBeginInfo& info) {
  const auto* views =
      find_in_chain<VkRenderPassAttachmentBeginInfo>(info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  if (views != nullptr && views->attachmentCount > 0)
    return target_of(views->pAttachments[0], views->pAttachments[views->attachmentCount - 1]);
  return {.target = reinterpret_cast<Word>(info.framebuffer), .target_kind = wire::ObjectKind::vulkan_framebuffer};
}

wire::Drawing target_of(const VkRenderingInfo& info) {
  VkImageView colour = VK_NULL_HANDLE;
  for (std::uint32_t i = 0; i < info.colorAttachmentCount && colour == VK_NULL_HANDLE; ++i)
    colour = info.pColorAttachments[i].imageView;
  return target_of(colour, info.pDepthAttachment != nullptr ? info.pDepthAttachment->imageView : VK_NULL_HANDLE);
}

void enter_subpass(const HookedCall& call, CommandBuffer& buffer) {
  const Hook hook = call.hook();
  if (hook == Hook::begin_pass || hook == Hook::begin_pass_2) {
    buffer.pass = call.argument<const VkRenderPassBeginInfo*>(1)->renderPass;
    buffer.subpass = 0;
  } else {
    ++buffer.subpass;
  }
  const VkSubpassContents contents = hook == Hook::begin_pass_2 || hook == Hook::next_subpass_2
                                         ? call.subject<const VkSubpassBeginInfo*>()->contents
                                         : call.subject<VkSubpassContents>();
  buffer.log.after_subpass_begins(
      {views_in(call.device(), buffer.pass, buffer.subpass), contents != VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS},
      false);
}

/// Where timestamps must go between two secondary buffers, those before the last such place are executed here, and the
/// app's call is left with the rest.
void execute(HookedCall& call, CommandBuffer& buffer) {
  const Device& device = call.device();
  const auto count = call.argument<std::uint32_t>(1);
  const auto* handles = call.subject<const VkCommandBuffer*>();
  std::uint32_t executed = 0;
  bool was_bracketed = false;
  for (std::uint32_t i = 0; i < count; ++i) {
    const CommandBuffer* secondary = command_buffers.find(&device, reinterpret_cast<Word>(handles[i]));
    if (secondary == nullptr) continue;
    const bool brackets = buffer.log.must_bracket(secondary->log);
    if (i > executed && (brackets || was_bracketed)) {
      FRAMETAP_NEXT(device, vkCmdExecuteCommands)(call.argument<VkCommandBuffer>(0), i - executed, handles + executed);
      executed = i;
      if (was_bracketed && !brackets) buffer.log.after_bracketed();
    }
    if (i == executed) buffer.log.before_executing(secondary->log);
    buffer.log.execute(secondary->log);
    was_bracketed = brackets;
  }
  call.arguments[1] = count - executed;
  call.replace_subject(handles + executed);
  if (!was_bracketed) call.plan = nullptr;
}

}  // namespace

void before_command(HookedCall& call) {
  CommandBuffer* buffer = command_buffers.find(&call.device(), call.arguments[0]);
  call.plan = buffer;
  if (buffer == nullptr) return;
  CommandLog& log = buffer->log;
  const Hook hook = call.hook();
  if (hook == Hook::action) {
    const bool is_timed = is_timed_by_itself(call);
    if (call.device().times_shaders()) follow_drawing(call, *buffer);
    log.act(is_timed ? std::optional(call.id) : std::nullopt);
    if (!is_timed) call.plan = nullptr;
  } else if (hook == Hook::bind_pipeline) {
    bind_pipeline(call, *buffer);
    call.plan = nullptr;
  } else if (hook == Hook::begin_label) {
    // VkDebugMarkerMarkerInfoEXT is laid out the same.
    const char* text = call.subject<const VkDebugUtilsLabelEXT*>()->pLabelName;
    log.push(label_for(text != nullptr ? text : "", -1));
  } else if (const char* text =
                 hook == Hook::insert_label ? call.subject<const VkDebugUtilsLabelEXT*>()->pLabelName : nullptr;
             is_frame_marker(text, -1)) {
    // It ends the frame when it is submitted, as an empty label of that name would.
    log.push(label_for(text, -1));
    log.after_push(now());
    log.after_pop(now());
  } else if (hook == Hook::begin_pass || hook == Hook::begin_pass_2) {
    log.begin_pass(call.id, false);
    if (call.device().times_shaders()) log.draw_into(target_of(*call.argument<const VkRenderPassBeginInfo*>(1)));
  } else if (hook == Hook::begin_rendering) {
    log.begin_pass(call.id, (call.subject<const VkRenderingInfo*>()->flags & VK_RENDERING_RESUMING_BIT) != 0);
    if (call.device().times_shaders()) log.draw_into(target_of(*call.subject<const VkRenderingInfo*>()));
  } else if (hook == Hook::end_pass) {
    log.end_pass();
  } else if (hook == Hook::execute) {
    execute(call, *buffer);
  }
}

void after_command(HookedCall& call) {
  auto* buffer = static_cast<CommandBuffer*>(call.plan);
  if (buffer == nullptr) return;
  CommandLog& log = buffer->log;
  switch (call.hook()) {
    case Hook::begin_buffer:
      return begin_buffer(call.device(), *buffer, *call.subject<const VkCommandBufferBeginInfo*>());
    case Hook::action:
      return log.after_timed_action();
    case Hook::begin_label:
      return log.after_push(call.start);
    case Hook::end_label:
      return log.after_pop(call.end);
    case Hook::begin_rendering: {
      const auto& info = *call.subject<const VkRenderingInfo*>();
      return log.after_subpass_begins(
          {views_in(info.viewMask), (info.flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) == 0},
          (info.flags & VK_RENDERING_SUSPENDING_BIT) != 0);
    }
    case Hook::end_pass:
      return log.after_pass_ends();
    case Hook::execute:
      return log.after_bracketed();
    default:
      return enter_subpass(call, *buffer);
  }
}

}  // namespace frametap::recorder::vulkan
