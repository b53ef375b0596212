// Where the kernel describes its devices, and whether this machine is a Jetson.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace frametap::inline devices {

/// It is /sys, unless FRAMETAP_SYSFS names a copy.
std::filesystem::path sysfs_root();

/// Empty if the folder cannot be read.
std::set<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// The last part of the link's target.
std::string name_of_link(const std::filesystem::path& link);

struct Jetson {
  std::string name;
  bool is_thor;  ///< Its GPU is on the PCI bus.
};

std::optional<Jetson> find_jetson(const std::filesystem::path& root);

}  // namespace frametap::inline devices
