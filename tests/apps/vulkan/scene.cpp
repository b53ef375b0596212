// What the renderer draws with and into. On lavapipe, a draw's number is the length of its shader's loop.
#include <bit>
#include <cstdint>

#include "renderer.h"
#include "scene.comp.h"
#include "scene.frag.h"
#include "scene.vert.h"

namespace {

VkDeviceMemory allocate(Gpu& gpu, const VkMemoryRequirements& needs) {
  VkPhysicalDeviceMemoryProperties all;
  vkGetPhysicalDeviceMemoryProperties(gpu.physical, &all);
  // The first type that can be mapped. A real GPU may have none for an image, which then takes the first that it can.
  constexpr VkFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  auto chosen = static_cast<std::uint32_t>(std::countr_zero(needs.memoryTypeBits));
  for (std::uint32_t type = all.memoryTypeCount; type-- > 0;) {
    if ((needs.memoryTypeBits >> type & 1) != 0 && (all.memoryTypes[type].propertyFlags & mappable) == mappable)
      chosen = type;
  }
  return gpu.make<VkDeviceMemory>(
      vkAllocateMemory, vkFreeMemory,
      VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, chosen});
}

void make_storage(Gpu& gpu) {
  VkMemoryRequirements needs;
  gpu.image =
      gpu.make<VkImage>(vkCreateImage, vkDestroyImage,
                        VkImageCreateInfo{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                          nullptr,
                                          0,
                                          VK_IMAGE_TYPE_2D,
                                          format,
                                          {side, side, 1},
                                          1,
                                          2,
                                          VK_SAMPLE_COUNT_1_BIT,
                                          VK_IMAGE_TILING_OPTIMAL,
                                          VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
  vkGetImageMemoryRequirements(gpu.device, gpu.image, &needs);
  vkBindImageMemory(gpu.device, gpu.image, allocate(gpu, needs), 0);

  gpu.buffer =
      gpu.make<VkBuffer>(vkCreateBuffer, vkDestroyBuffer,
                         VkBufferCreateInfo{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, 1 << 20,
                                            VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  vkGetBufferMemoryRequirements(gpu.device, gpu.buffer, &needs);
  VkDeviceMemory memory = allocate(gpu, needs);
  vkBindBufferMemory(gpu.device, gpu.buffer, memory, 0);
  void* mapped = nullptr;
  vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
  gpu.mapped = static_cast<const unsigned*>(mapped);
}

template <std::size_t Size>
VkPipelineShaderStageCreateInfo make_stage(Gpu& gpu, VkShaderStageFlagBits stage, const std::uint32_t (&code)[Size]) {
  const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, sizeof code, code};
  return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          nullptr,
          0,
          stage,
          gpu.make<VkShaderModule>(vkCreateShaderModule, vkDestroyShaderModule, info),
          "main"};
}

void make_pass(Gpu& gpu, Target& target) {
  const VkAttachmentDescription attachment{0,
                                           format,
                                           VK_SAMPLE_COUNT_1_BIT,
                                           VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           VK_ATTACHMENT_STORE_OP_STORE,
                                           VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                           VK_IMAGE_LAYOUT_GENERAL,
                                           VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentReference colour{0, VK_IMAGE_LAYOUT_GENERAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &colour};
  const VkRenderPassMultiviewCreateInfo views{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, nullptr, 1,
                                              &target.view_mask};
  target.pass = gpu.make<VkRenderPass>(
      vkCreateRenderPass, vkDestroyRenderPass,
      VkRenderPassCreateInfo{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, target.view_mask != 0 ? &views : nullptr, 0, 1,
                             &attachment, 1, &subpass});
  target.framebuffer =
      gpu.make<VkFramebuffer>(vkCreateFramebuffer, vkDestroyFramebuffer,
                              VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0,
                                                      target.pass, 1, &target.view, side, side, 1});
}

VkPipeline make_pipeline(Gpu& gpu, VkPipelineLayout layout, const Target& target) {
  const VkPipelineShaderStageCreateInfo stages[] = {make_stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, scene_vert),
                                                    make_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, scene_frag)};
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport{0, 0, side, side, 0, 1};
  const VkRect2D scissor{{}, {side, side}};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr,
                                                     0, VK_SAMPLE_COUNT_1_BIT};
  // So that no draw hides an earlier one.
  const VkPipelineColorBlendAttachmentState over{VK_TRUE,
                                                 VK_BLEND_FACTOR_SRC_ALPHA,
                                                 VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                 VK_BLEND_OP_ADD,
                                                 VK_BLEND_FACTOR_ONE,
                                                 VK_BLEND_FACTOR_ZERO,
                                                 VK_BLEND_OP_ADD,
                                                 15};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1, .pAttachments = &over};
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr,
                                                target.view_mask, 1, &format};
  return gpu.make<VkPipeline>(
      [](auto device, auto... rest) { vkCreateGraphicsPipelines(device, nullptr, 1, rest...); }, vkDestroyPipeline,
      VkGraphicsPipelineCreateInfo{
          VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, target.pass == VK_NULL_HANDLE ? &rendering : nullptr, 0, 2,
          stages, &input, &assembly, nullptr, &view, &raster, &samples, nullptr, &blend, nullptr, layout, target.pass});
}

}  // namespace

void build_scene(Gpu& gpu) {
  make_storage(gpu);
  auto* layout = gpu.make<VkPipelineLayout>(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                                            VkPipelineLayoutCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO});
  gpu.compute = gpu.make<VkPipeline>(
      [](auto device, auto... rest) { vkCreateComputePipelines(device, nullptr, 1, rest...); }, vkDestroyPipeline,
      VkComputePipelineCreateInfo{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
                                  make_stage(gpu, VK_SHADER_STAGE_COMPUTE_BIT, scene_comp), layout});
  const std::uint32_t kinds = options.contains("1.0") || options.contains("1.1") ? 1 : 2;
  for (std::uint32_t dynamic = 0; dynamic < kinds; ++dynamic) {
    for (std::uint32_t views = 1; views <= kinds; ++views) {
      Target& target = gpu.targets[dynamic][views - 1];
      target.view_mask = views == 2 ? 3 : 0;
      target.view = gpu.make<VkImageView>(vkCreateImageView, vkDestroyImageView,
                                          VkImageViewCreateInfo{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                                                nullptr,
                                                                0,
                                                                gpu.image,
                                                                VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                                                format,
                                                                {},
                                                                {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, views}});
      if (dynamic == 0) make_pass(gpu, target);
      target.pipeline = make_pipeline(gpu, layout, target);
    }
  }
}
