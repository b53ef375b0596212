// What the kernel's GPU drivers say, in /proc/PID/fdinfo, of a process's use of a GPU.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace frametap::inline system {

/// The fdinfo files of the process's DRM descriptors. `folder` is one such as /proc/1234.
std::vector<std::string> drm_fdinfo_files(const std::string& folder);

/// The file's values by their keys, without the blanks around them.
std::map<std::string, std::string> read_fdinfo(const std::string& file);

}  // namespace frametap::inline system
