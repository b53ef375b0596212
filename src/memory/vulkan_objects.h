// A process's Vulkan memory, by heap, and the images and buffers that are bound to it.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "memory/ledger.h"
#include "wire/memory_notes.h"

namespace frametap::inline memory {

class VulkanObjects {
 public:
  explicit VulkanObjects(Ledger& ledger) : ledger_(ledger) {}

  void name_gpu(wire::DeviceNumber device, const std::string& name);
  void apply(const wire::VulkanObject& note);
  void apply(const wire::ObjectLabel& note);
  void apply(const wire::DriverMemory& note);

 private:
  using Key = std::tuple<wire::DeviceNumber, wire::ObjectKind, std::uint64_t>;
  struct Object {
    Holding holding;
    bool is_counted = false;
    std::uint64_t memory = 0;  ///< That it is bound to.
    std::set<Key> bound;       ///< To it.
  };

  [[nodiscard]] std::string heap_name(wire::DeviceNumber device, std::uint64_t heap) const;
  void set_counted(Object& object, bool is_counted);
  void destroy(const Key& key);
  void destroy_device(wire::DeviceNumber device);

  void set_driver_figure(const std::string& category, std::uint64_t instance);

  Ledger& ledger_;
  std::map<std::string, std::map<wire::DeviceNumber, wire::DriverMemory>> driver_figures_;  ///< By category.
  std::map<Key, Object> objects_;
  std::map<wire::DeviceNumber, std::string> gpus_;
  std::string first_gpu_;
};

}  // namespace frametap::inline memory
