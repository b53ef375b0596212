#include "recorder/vulkan/objects.h"

#include <span>

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"
#include "recorder/gpu/code_hash.h"
#include "recorder/vulkan/device.h"
#include "wire/object_notes.h"

namespace frametap::recorder::vulkan {
namespace {

using wire::Hook;
using wire::ObjectKind;
using What = wire::ObjectChange::Change;

/// One object of a device, of which the collector is told.
struct Told {
  const Device& device;
  ObjectKind kind;
  Word handle;

  void change(What how, std::uint64_t hash = 0) const {
    if (handle != 0)
      store_note(now(), wire::ObjectChange{device.number, kind, how, ObjectKind::none, 0, 0, handle, hash});
  }
  void attach(std::uint32_t slot, ObjectKind other_kind, const void* other, std::uint32_t level = 0) const {
    store_note(now(),
               wire::ObjectChange{device.number, kind, What::attached, other_kind, static_cast<std::uint8_t>(level),
                                  slot, handle, reinterpret_cast<Word>(other)});
  }
  void took(wire::FunctionId function, wire::Ticks start, wire::Ticks end) const {
    store_note(now(), wire::ObjectUse{device.number, handle, start, end, function, kind});
  }
};

using Stages = std::span<const VkPipelineShaderStageCreateInfo>;

const VkPipelineLibraryCreateInfoKHR* libraries_of(const auto& info) {
  if constexpr (requires { info.pLibraryInfo; }) return info.pLibraryInfo;
  return find_in_chain<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
}

Stages stages_of(const VkComputePipelineCreateInfo& info) { return {&info.stage, 1}; }
Stages stages_of(const VkRayTracingPipelineCreateInfoKHR& info) { return {info.pStages, info.stageCount}; }

/// A library without shaders, and a pipeline that is only linked from libraries, may have anything in pStages.
Stages stages_of(const VkGraphicsPipelineCreateInfo& info) {
  // VK_EXT_graphics_pipeline_library is newer than the oldest headers that frametap builds with.
  constexpr std::int32_t library_info_type = 1000320002;
  constexpr VkFlags parts_with_shaders = 2 | 4;
  struct LibraryInfo {
    VkBaseInStructure head;
    VkFlags parts;
  };
  const auto* library = find_in_chain<LibraryInfo>(info.pNext, library_info_type);
  const VkPipelineLibraryCreateInfoKHR* linked = libraries_of(info);
  const bool has_stages = library != nullptr ? (library->parts & parts_with_shaders) != 0
                                             : (info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) == 0 &&
                                                   (linked == nullptr || linked->libraryCount == 0);
  return has_stages && info.pStages != nullptr ? Stages{info.pStages, info.stageCount} : Stages{};
}

/// What a stage adds to the code of its module, or has in place of one.
void add_to_hash(const VkPipelineShaderStageCreateInfo& stage, CodeHash& hash) {
  if (stage.pName != nullptr) hash.add_text(stage.pName, -1);
  if (const auto* code =
          find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO))
    hash.add_binary(code->pCode, code->codeSize);
  const VkSpecializationInfo* constants = stage.pSpecializationInfo;
  for (std::uint32_t i = 0; constants != nullptr && i < constants->mapEntryCount; ++i) {
    const VkSpecializationMapEntry& entry = constants->pMapEntries[i];
    hash.add(entry.constantID);
    if (entry.offset + entry.size <= constants->dataSize)
      hash.add_binary(static_cast<const char*>(constants->pData) + entry.offset, entry.size);
  }
}

/// The pipelines of one call share its time equally.
template <class Info>
void tell_of_pipelines(const HookedCall& call) {
  // After any other result, such as that of a deferred operation, the handles may not have been written.
  if (call.result != VK_SUCCESS && call.result != VK_OPERATION_NOT_DEFERRED_KHR &&
      call.result != VK_PIPELINE_COMPILE_REQUIRED_EXT)
    return;
  const unsigned place = wire::function(call.id).hook_argument;
  const auto count = call.argument<std::uint32_t>(place - 1);
  const auto edge = [&](std::uint32_t index) { return call.start + (call.end - call.start) * index / count; };
  for (std::uint32_t i = 0; i < count; ++i) {
    const Told pipeline{call.device(), ObjectKind::vulkan_pipeline, call.argument<const Word*>(place + 2)[i]};
    if (pipeline.handle == 0) continue;
    const Info& info = call.subject<const Info*>()[i];
    CodeHash hash;
    std::uint32_t slot = 0;
    for (const VkPipelineShaderStageCreateInfo& stage : stages_of(info)) {
      pipeline.attach(slot++, ObjectKind::vulkan_module, stage.module);
      add_to_hash(stage, hash);
    }
    const VkPipelineLibraryCreateInfoKHR* linked = libraries_of(info);
    for (std::uint32_t library = 0; linked != nullptr && library < linked->libraryCount; ++library)
      pipeline.attach(slot++, ObjectKind::vulkan_pipeline, linked->pLibraries[library]);
    pipeline.change(What::linked, hash.value());
    pipeline.took(call.id, edge(i), edge(i + 1));
  }
}

void tell_of_module(const HookedCall& call) {
  const auto& info = *call.subject<const VkShaderModuleCreateInfo*>();
  CodeHash hash;
  hash.add_binary(info.pCode, info.codeSize);
  const Told module{call.device(), ObjectKind::vulkan_module, call.created()};
  module.change(What::code, hash.value());
  module.took(call.id, call.start, call.end);
}

void tell_of_view(const HookedCall& call) {
  const auto& info = *call.subject<const VkImageViewCreateInfo*>();
  Told{call.device(), ObjectKind::vulkan_view, call.created()}.attach(0, ObjectKind::vulkan_image, info.image,
                                                                      info.subresourceRange.baseMipLevel);
}

void tell_of_framebuffer(const HookedCall& call) {
  const auto& info = *call.subject<const VkFramebufferCreateInfo*>();
  const Told framebuffer{call.device(), ObjectKind::vulkan_framebuffer, call.created()};
  for (std::uint32_t i = 0; (info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) == 0 && i < info.attachmentCount; ++i)
    framebuffer.attach(i, ObjectKind::vulkan_view, info.pAttachments[i]);
}

void tell_of_swapchain_images(const HookedCall& call) {
  const auto* images = call.argument<const Word*>(3);
  for (std::uint32_t i = 0; images != nullptr && i < *call.argument<const std::uint32_t*>(2); ++i)
    Told{call.device(), ObjectKind::vulkan_image, images[i]}.attach(0, ObjectKind::vulkan_swapchain,
                                                                    call.subject<const void*>());
}

}  // namespace

void before_object_call(const HookedCall& call) {
  const Hook hook = call.hook();
  const ObjectKind kind = hook == Hook::destroy_module        ? ObjectKind::vulkan_module
                          : hook == Hook::destroy_pipeline    ? ObjectKind::vulkan_pipeline
                          : hook == Hook::destroy_view        ? ObjectKind::vulkan_view
                          : hook == Hook::destroy_framebuffer ? ObjectKind::vulkan_framebuffer
                                                              : ObjectKind::none;
  if (kind != ObjectKind::none) Told{call.device(), kind, call.subject<Word>()}.change(What::deleted);
}

void after_object_call(const HookedCall& call) {
  const Hook hook = call.hook();
  if (hook == Hook::create_graphics_pipelines) tell_of_pipelines<VkGraphicsPipelineCreateInfo>(call);
  if (hook == Hook::create_compute_pipelines) tell_of_pipelines<VkComputePipelineCreateInfo>(call);
  if (hook == Hook::create_ray_pipelines) tell_of_pipelines<VkRayTracingPipelineCreateInfoKHR>(call);
  if (call.result < VK_SUCCESS) return;
  if (hook == Hook::create_module) tell_of_module(call);
  if (hook == Hook::create_view) tell_of_view(call);
  if (hook == Hook::create_framebuffer) tell_of_framebuffer(call);
  if (hook == Hook::get_swapchain_images) tell_of_swapchain_images(call);
}

void tell_of_image(const Device& device, Word image, const VkImageCreateInfo& info) {
  constexpr VkFlags drawn_into = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  if (!device.times_shaders() || (info.usage & drawn_into) == 0) return;
  store_note(now(),
             wire::VulkanImage{device.number, image, info.extent.width, info.extent.height,
                               static_cast<std::uint32_t>(info.format), static_cast<std::uint16_t>(info.samples), 0});
}

void tell_of_swapchain(const Device& device, VkSwapchainKHR swapchain, const VkSwapchainCreateInfoKHR& info) {
  if (!device.times_shaders() || swapchain == VK_NULL_HANDLE) return;
  store_note(now(), wire::VulkanImage{device.number, reinterpret_cast<Word>(swapchain), info.imageExtent.width,
                                      info.imageExtent.height, static_cast<std::uint32_t>(info.imageFormat), 1, 1});
}

}  // namespace frametap::recorder::vulkan
