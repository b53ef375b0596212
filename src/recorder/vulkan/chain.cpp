#include "recorder/vulkan/chain.h"

#include "recorder/core/memory.h"
#include "recorder/core/strings.h"

namespace frametap::recorder::vulkan {
namespace {

/// A structure does not state its size, and may be newer than the headers. The largest that can extend those that are
/// changed here has 240 bytes, so this much of each is copied, or as much as can be read.
constexpr std::size_t longest_structure = 1024;
constexpr std::size_t smallest_page = 4096;

std::size_t readable_size(const void* structure) {
  const auto address = reinterpret_cast<Word>(structure);
  const std::size_t on_page = smallest_page - address % smallest_page;
  return on_page >= longest_structure || is_readable(address + on_page) ? longest_structure : on_page;
}

}  // namespace

Scratch::~Scratch() {
  while (spills_ != nullptr) std::free(std::exchange(spills_, spills_->next));
}

void* Scratch::take(std::size_t bytes) {
  bytes = (bytes + 15) / 16 * 16;
  if (bytes <= sizeof near_ - used_) return near_ + std::exchange(used_, used_ + bytes);
  auto* spill = static_cast<Spill*>(std::malloc(sizeof(Spill) + bytes));
  if (spill == nullptr) return nullptr;
  spill->next = std::exchange(spills_, spill);
  return spill + 1;
}

void* Scratch::copy_chain(const void*& chain, const void* last, std::size_t size_of_last) {
  VkBaseInStructure head{{}, static_cast<const VkBaseInStructure*>(chain)};
  for (VkBaseInStructure* copied = &head;;) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): copy_bytes has filled it.
    const VkBaseInStructure* link = copied->pNext;
    const std::size_t size = link == last ? size_of_last : readable_size(link);
    auto* copy = static_cast<VkBaseInStructure*>(take(size));
    if (copy == nullptr) return nullptr;
    copy_bytes(copy, link, size);
    copied->pNext = copy;
    copied = copy;
    if (link != last) continue;
    chain = head.pNext;
    return copy;
  }
}

}  // namespace frametap::recorder::vulkan
