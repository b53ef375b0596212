#include "recorder/vulkan/extensions.h"

#include <unistd.h>

#include <algorithm>
#include <initializer_list>

#include "recorder/vulkan/device.h"
#include "recorder/vulkan/instance.h"

namespace frametap::recorder::vulkan {
namespace {

/// A copy of the app's create info, and what the GPU offers.
class Request {
 public:
  Request(HookedCall& call, const VkPhysicalDeviceProperties& properties)
      : scratch_(call.scratch),
        instance_(*call.dispatch->instance),
        gpu_(call.argument<VkPhysicalDevice>(0)),
        api_version_(std::min(instance_.api_version, properties.apiVersion)),
        vendor_(properties.vendorID),
        original_(*call.subject<const VkDeviceCreateInfo*>()),
        info_(scratch_.copy(&original_)),
        names_(scratch_.copy(original_.ppEnabledExtensionNames, original_.enabledExtensionCount, most_added)) {
    const auto list = instance_.list_extensions;
    std::uint32_t count = 0;
    if (info_ == nullptr || names_ == nullptr || list == nullptr || list(gpu_, nullptr, &count, nullptr) != VK_SUCCESS)
      return;
    if (offered_.resize(count)) offered_.resize(list(gpu_, nullptr, &count, offered_.begin()) >= 0 ? count : 0);
    info_->ppEnabledExtensionNames = names_;
    call.replace_subject(info_);
  }

  Abilities grant(Wishes wishes) {
    if (offered_.empty()) return can_;
    can_.name_driver = offers(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME) && instance_.has_extended_properties;
    can_.tell_memory_use = offers(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) && instance_.has_extended_properties;
    if (wishes.read_clock) add_calibration();
    if (wishes.reset_on_host) add_host_reset();
    if (wishes.time_display && has(VK_KHR_SWAPCHAIN_EXTENSION_NAME)) add_display_times();
    return can_;
  }

 private:
  static constexpr std::size_t most_added = 4;

  [[nodiscard]] bool offers(const char* name) const {
    return std::ranges::any_of(offered_, [name](auto& offer) { return compare(offer.extensionName, name) == 0; });
  }
  [[nodiscard]] bool has(const char* name) const {
    return is_listed(original_.ppEnabledExtensionNames, original_.enabledExtensionCount, name);
  }

  void add(const char* name, std::initializer_list<const char*> functions = {}) {
    if (has(name)) return;
    names_[info_->enabledExtensionCount++] = name;
    for (const char* function : functions) can_.hidden[hidden_count_++] = function;
  }

  /// Switches a feature on in the structure that the app has for it, or else in a new one.
  template <class Features>
  bool enable(VkStructureType type, VkBool32 Features::*feature) {
    const auto* given = find_in_chain<Features>(info_->pNext, type);
    if (given != nullptr && given->*feature != VK_FALSE) return true;
    Features* features = given != nullptr ? scratch_.unshare(info_->pNext, given) : scratch_.make<Features>();
    if (features == nullptr) return false;
    if (given == nullptr) *features = {type, const_cast<void*>(std::exchange(info_->pNext, features))};
    features->*feature = VK_TRUE;
    return true;
  }

  void add_calibration() {
    constexpr const char* variants[][2] = {{"VK_EXT_calibrated_timestamps", "vkGetCalibratedTimestampsEXT"},
                                           {"VK_KHR_calibrated_timestamps", "vkGetCalibratedTimestampsKHR"}};
    for (std::size_t variant = 0; variant < std::size(variants); ++variant) {
      const auto& [extension, reader] = variants[variant];
      if (!offers(extension)) continue;
      const auto list = instance_.list_time_domains[variant];
      VkTimeDomainEXT domains[16];
      std::uint32_t count = std::size(domains);
      if (list == nullptr || list(gpu_, &count, domains) < 0 ||
          std::find(domains, domains + count, VK_TIME_DOMAIN_DEVICE_EXT) == domains + count) {
        continue;
      }
      add(extension, {reader});
      can_.read_clock = reader;
      return;
    }
  }

  /// Wherever there is the extension or Vulkan 1.2, there is the feature.
  void add_host_reset() {
    const bool is_core = api_version_ >= VK_API_VERSION_1_2;
    if (!is_core && !offers(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME)) return;
    constexpr VkStructureType of_version = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    // The two structures may not both be in the chain.
    const bool is_enabled = find_in_chain<void>(info_->pNext, of_version) != nullptr
                                ? enable(of_version, &VkPhysicalDeviceVulkan12Features::hostQueryReset)
                                : enable(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
                                         &VkPhysicalDeviceHostQueryResetFeatures::hostQueryReset);
    if (!is_enabled) return;
    can_.reset_on_host = is_core ? "vkResetQueryPool" : "vkResetQueryPoolEXT";
    if (!is_core) add(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, {can_.reset_on_host});
  }

  /// NVIDIA's drivers have frozen and crashed with it, and older validation layers take the waits for a race.
  [[nodiscard]] bool may_use_present_wait() const {
    constexpr std::uint32_t nvidia = 0x10DE;
    return is_present_wait_forced() ||
           (!instance_.is_validated && (vendor_ != nvidia || has(VK_KHR_PRESENT_WAIT_EXTENSION_NAME)));
  }

  [[nodiscard]] bool supports_present_wait() const {
    if (!instance_.has_extended_properties) return false;
    if (!offers(VK_KHR_PRESENT_ID_EXTENSION_NAME) || !offers(VK_KHR_PRESENT_WAIT_EXTENSION_NAME)) return false;
    VkPhysicalDevicePresentIdFeaturesKHR ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR};
    VkPhysicalDevicePresentWaitFeaturesKHR waits{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR, &ids};
    VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &waits};
    const auto get = instance_.api_version >= VK_API_VERSION_1_1
                         ? FRAMETAP_NEXT(instance_, vkGetPhysicalDeviceFeatures2)
                         : FRAMETAP_NEXT(instance_, vkGetPhysicalDeviceFeatures2KHR);
    if (get != nullptr) get(gpu_, &all);
    return ids.presentId != VK_FALSE && waits.presentWait != VK_FALSE;
  }

  void add_display_times() {
    // An app that paces its frames with the later extensions has the driver's records of them to itself.
    if (has("VK_KHR_present_id2") || has("VK_EXT_present_timing")) return;
    can_.app_has_display_timing = has(VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME);
    can_.app_has_present_ids = has(VK_KHR_PRESENT_ID_EXTENSION_NAME);
    can_.display_timing = offers(VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME);
    if (can_.display_timing) {
      return add(VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME,
                 {"vkGetPastPresentationTimingGOOGLE", "vkGetRefreshCycleDurationGOOGLE"});
    }
    can_.present_wait = may_use_present_wait() && supports_present_wait() &&
                        enable(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR,
                               &VkPhysicalDevicePresentIdFeaturesKHR::presentId) &&
                        enable(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR,
                               &VkPhysicalDevicePresentWaitFeaturesKHR::presentWait);
    if (!can_.present_wait) return;
    add(VK_KHR_PRESENT_ID_EXTENSION_NAME);
    add(VK_KHR_PRESENT_WAIT_EXTENSION_NAME, {"vkWaitForPresentKHR"});
  }

  Scratch& scratch_;
  const Instance& instance_;
  VkPhysicalDevice gpu_;
  std::uint32_t api_version_;
  std::uint32_t vendor_;
  const VkDeviceCreateInfo& original_;
  VkDeviceCreateInfo* info_;
  const char** names_;
  List<VkExtensionProperties> offered_;
  Abilities can_{};
  std::size_t hidden_count_ = 0;
};

}  // namespace

Abilities add_extensions(HookedCall& call, const VkPhysicalDeviceProperties& properties, Wishes wishes) {
  return Request(call, properties).grant(wishes);
}

bool is_present_wait_forced() {
  const char* choice = find_variable(environ, "FRAMETAP_PRESENT_WAIT");
  return choice != nullptr && compare(choice, "1") == 0;
}

bool is_hidden(const Device& device, const char* function) {
  return std::ranges::any_of(device.can.hidden,
                             [function](const char* name) { return name != nullptr && compare(name, function) == 0; });
}

void get_properties(const Instance& instance, VkPhysicalDevice gpu, void* structure) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, structure};
  const auto get = instance.api_version >= VK_API_VERSION_1_1
                       ? FRAMETAP_NEXT(instance, vkGetPhysicalDeviceProperties2)
                       : FRAMETAP_NEXT(instance, vkGetPhysicalDeviceProperties2KHR);
  if (get != nullptr) get(gpu, &all);
}

}  // namespace frametap::recorder::vulkan
