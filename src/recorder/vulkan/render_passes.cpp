#include "recorder/vulkan/render_passes.h"

#include <algorithm>
#include <bit>

#include "recorder/core/handle_map.h"
#include "recorder/vulkan/device.h"

namespace frametap::recorder::vulkan {
namespace {

/// By subpass. Only the passes with multiview are here.
constinit HandleMap<List<std::uint8_t>, 6> view_counts;

template <class MaskOf>
void note(const HookedCall& call, std::uint32_t subpasses, MaskOf mask_of) {
  if (subpasses == 0 || mask_of(0) == 0) return;
  List<std::uint8_t>* counts = view_counts.insert(&call.device(), call.created());
  for (std::uint32_t i = 0; counts != nullptr && i < subpasses; ++i) counts->push(views_in(mask_of(i)));
}

}  // namespace

void note_render_pass(const HookedCall& call) {
  if (call.result != VK_SUCCESS) return;
  if (call.hook() == wire::Hook::create_render_pass_2) {
    const auto& info = *call.subject<const VkRenderPassCreateInfo2*>();
    note(call, info.subpassCount, [&](std::uint32_t i) { return info.pSubpasses[i].viewMask; });
  } else if (const auto* multiview =
                 find_in_chain<VkRenderPassMultiviewCreateInfo>(call.subject<const VkRenderPassCreateInfo*>()->pNext,
                                                                VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO)) {
    note(call, multiview->subpassCount, [&](std::uint32_t i) { return multiview->pViewMasks[i]; });
  }
}

void forget_render_pass(const HookedCall& call) {
  if (call.subject<Word>() != 0) view_counts.erase(view_counts.find(&call.device(), call.subject<Word>()));
}

void forget_render_passes(const Device& device) { view_counts.erase_all(&device); }

std::uint8_t views_in(std::uint32_t view_mask) {
  return static_cast<std::uint8_t>(std::max(std::popcount(view_mask), 1));
}

std::uint8_t views_in(const Device& device, VkRenderPass pass, std::uint32_t subpass) {
  const List<std::uint8_t>* counts = view_counts.find(&device, reinterpret_cast<Word>(pass));
  return counts != nullptr && subpass < counts->size() ? (*counts)[subpass] : 1;
}

}  // namespace frametap::recorder::vulkan
