#include "devices/gpus.h"

#include <tuple>

#include "base/text.h"

namespace frametap::inline devices {
namespace {

using Source = Sighting::Source;
using Type = Sighting::Type;

bool is_tegra(const Sighting& seen) {
  const std::string name = lower_case(seen.name.get());
  return name.find("tegra") != std::string::npos || name.find("nvgpu") != std::string::npos;
}

/// Nothing if the two have no kind of identity in common. Two drivers give one GPU different UUIDs, so that is last.
std::optional<bool> has_same_identity(const Gpu& gpu, const Sighting& seen) {
  for (const auto member : {&Sighting::pci_address, &Sighting::drm_node}) {
    if (!gpu.text(member).empty() && !(seen.*member).get().empty()) return gpu.text(member) == (seen.*member).get();
  }
  if (seen.uuid.get().empty()) return std::nullopt;
  if (std::ranges::any_of(gpu.sightings, [&](const Sighting& other) { return other.uuid.get() == seen.uuid.get(); }))
    return true;
  return gpu.text(&Sighting::uuid).empty() ? std::nullopt : std::optional(false);
}

bool is_same(const Gpu& gpu, const Sighting& seen) {
  const Sighting& known = gpu.sightings.front();
  if (seen.type == Type::software || known.type == Type::software)
    return seen.type == known.type && seen.name.get().find(split(known.name.get(), ' ').front()) != std::string::npos;
  if (is_tegra(seen) && std::ranges::any_of(gpu.sightings, is_tegra)) return true;
  return has_same_identity(gpu, seen).value_or(false);
}

/// For a source that gives no identity: it is the first of its kind that this source has not seen yet.
bool is_alike(const Gpu& gpu, const Sighting& seen) {
  if (gpu.seen_by(seen.source) != nullptr || has_same_identity(gpu, seen) ||
      (seen.type == Type::software) != (gpu.first(&Sighting::type) == Type::software))
    return false;
  return std::ranges::any_of(gpu.sightings, [&](const Sighting& known) {
    if (known.device_id != 0 && seen.device_id != 0)
      return known.vendor_id == seen.vendor_id && known.device_id == seen.device_id;
    const std::string one = known.name.get();
    const std::string other = seen.name.get();
    // A GPU that is on no bus has only its driver's name in the kernel.
    const bool is_only_kernels = known.source == Source::sysfs && known.vendor_id == 0 &&
                                 known.pci_address.get().empty() && seen.pci_address.get().empty();
    return is_only_kernels || (!one.empty() && !other.empty() &&
                               (one.find(other) != std::string::npos || other.find(one) != std::string::npos));
  });
}

}  // namespace

std::string Gpu::text(Sighting::Text Sighting::*member) const {
  for (const Sighting& seen : sightings) {
    if (!(seen.*member).get().empty()) return (seen.*member).get();
  }
  return "";
}

const Sighting* Gpu::seen_by(Source source) const {
  const auto found = std::ranges::find(sightings, source, &Sighting::source);
  return found != sightings.end() ? &*found : nullptr;
}

Gpu::Memory Gpu::memory(std::optional<SystemMemory> machine) const {
  const Type type = first(&Sighting::type);
  if (machine && (type == Type::integrated || type == Type::software)) {
    // An APU's firmware sets some memory aside for it, which the machine's figures leave out.
    const Sighting* kernel = seen_by(Source::sysfs);
    const auto aside = [&](std::int64_t Sighting::*member) {
      return kernel != nullptr ? std::max<std::int64_t>(kernel->*member, 0) : 0;
    };
    const std::int64_t size = machine->total + aside(&Sighting::size);
    return {size, size, machine->total - machine->available + aside(&Sighting::used), true};
  }
  // Vulkan's figure for what is used is only inferred.
  for (const Source source : {Source::nvml, Source::sysfs, Source::vulkan}) {
    const Sighting* seen = seen_by(source);
    if (seen == nullptr || seen->size <= 0) continue;
    return {seen->size, seen->free >= 0 ? seen->used + seen->free : seen->size,
            seen->used >= 0 ? std::optional(seen->used) : std::nullopt};
  }
  return {};
}

std::vector<Gpu> merge(std::vector<Sighting> sightings) {
  // The kernel's come first, since they tie a bus address to a render node.
  std::ranges::stable_sort(sightings, {},
                           [](const Sighting& seen) { return std::pair(seen.source != Source::sysfs, seen.source); });
  std::vector<Gpu> gpus;
  for (const Sighting& seen : sightings) {
    auto gpu = std::ranges::find_if(gpus, [&](const Gpu& known) { return is_same(known, seen); });
    if (gpu == gpus.end()) gpu = std::ranges::find_if(gpus, [&](const Gpu& known) { return is_alike(known, seen); });
    (gpu != gpus.end() ? *gpu : gpus.emplace_back()).sightings.push_back(seen);
  }
  for (Gpu& gpu : gpus) std::ranges::stable_sort(gpu.sightings, {}, &Sighting::source);
  std::ranges::stable_sort(gpus, {}, [](const Gpu& gpu) {
    const Type type = gpu.first(&Sighting::type);
    return std::tuple(type == Type::software, gpu.sightings.front().source == Source::sysfs, type == Type::integrated);
  });
  return gpus;
}

}  // namespace frametap::inline devices
