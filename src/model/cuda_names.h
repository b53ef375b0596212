// How reports spell CUDA's functions, copies and kinds of memory. The words and their codes are those of nsys.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace frametap::inline model {

/// Without the _v3020 that says which release gave it its present form.
std::string cuda_function(std::string name);

std::string copy_name(std::optional<std::int64_t> kind);
std::string memory_kind_name(std::int64_t kind);
inline constexpr char fill_name[] = "[CUDA memset]";
inline constexpr std::int64_t first_unified_copy = 11;

}  // namespace frametap::inline model
