// What differs between the versions of a .tracy file's content.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace frametap::tracy {

constexpr std::uint32_t version_of(std::uint32_t major, std::uint32_t minor, std::uint32_t patch) {
  return major << 16 | minor << 8 | patch;
}

inline constexpr std::uint32_t oldest_file = version_of(0, 9, 0);
inline constexpr std::uint32_t newest_file = version_of(0, 14, 0);

/// Sizes are in bytes, and 0 where a version lacks the field.
struct FileLayout {
  std::uint8_t queue_delay;
  std::uint8_t on_demand_flag;
  std::uint8_t group_hint;
  std::uint8_t topology_levels;
  std::uint8_t gpu_query_id;  ///< A version that has it also has notes on its GPU contexts.
  std::uint8_t message_metadata;
  std::uint8_t section_lists;  ///< 1 for one list of sections, 2 for one by category and then their descriptions.
};

constexpr FileLayout layout_of(std::uint32_t version) {
  struct Row {
    std::uint32_t since;
    FileLayout layout;
  };
  // clang-format off
  constexpr Row rows[] = {
      {version_of(0,  9, 0), {8, 0, 0, 2, 0, 0, 0}},
      {version_of(0,  9, 2), {8, 1, 0, 2, 0, 0, 0}},
      {version_of(0, 11, 1), {8, 1, 4, 2, 0, 0, 0}},
      {version_of(0, 11, 2), {8, 1, 4, 3, 0, 0, 0}},
      {version_of(0, 12, 3), {0, 1, 4, 3, 0, 0, 0}},
      {version_of(0, 12, 4), {0, 1, 4, 3, 2, 0, 0}},
      {version_of(0, 13, 2), {0, 1, 4, 3, 2, 2, 0}},
      {version_of(0, 13, 4), {0, 1, 4, 3, 2, 2, 1}},
      {version_of(0, 13, 5), {0, 1, 4, 3, 2, 2, 2}},
  };
  // clang-format on
  FileLayout layout{};
  for (const Row& row : rows) layout = version >= row.since ? row.layout : layout;
  return layout;
}

/// A reference to a string is 8 bytes, and then these bits.
namespace string_flag {
inline constexpr std::uint8_t is_index = 1, is_set = 2;
}

}  // namespace frametap::tracy
