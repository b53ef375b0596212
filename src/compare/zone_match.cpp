#include "compare/zone_match.h"

#include <algorithm>
#include <unordered_map>

namespace frametap::inline compare {
namespace {

constexpr std::size_t deepest_path = 64;

/// The last so many parts of a path. A checkout may have moved, so no more of it counts than must.
std::string_view path_end(std::string_view path, std::size_t parts) {
  std::size_t cut = path.size();
  for (; parts > 0 && parts < deepest_path && cut != 0 && cut != std::string_view::npos; --parts)
    cut = path.find_last_of("/\\", cut - 1);
  return parts > 0 ? path : path.substr(cut == std::string_view::npos ? 0 : std::min(cut + 1, path.size()));
}

/// How many parts it takes to tell the files apart. 0 for a single one.
std::size_t parts_that_differ(const std::set<std::string_view>& files) {
  for (std::size_t parts = 0; parts < deepest_path; ++parts) {
    std::set<std::string_view> ends;
    for (const std::string_view file : files) ends.insert(path_end(file, parts));
    if (ends.size() == files.size()) return parts;
  }
  return deepest_path;
}

struct Namesakes {
  const Digest* run = nullptr;  ///< The latest that has the name, and its first file.
  std::string_view file;
  std::size_t parts = 0;
  std::size_t row = SIZE_MAX;  ///< If no file need tell them apart.
};

}  // namespace

std::vector<std::vector<std::size_t>> match_zones(const std::vector<const Digest*>& runs, std::vector<ZoneRow>& rows) {
  // A range has the same name on the CPU and on the GPU.
  std::map<std::string_view, std::unordered_map<std::string_view, Namesakes>> names;
  std::vector<Namesakes*> groups;
  for (const Digest* run : runs) {
    names[""].reserve(run->zones.size());
    std::map<Namesakes*, std::set<std::string_view>> collisions;
    for (const ZoneDigest& zone : run->zones) {
      Namesakes& group = *groups.emplace_back(&names[suffix_of(zone.kind)][zone.name]);
      if (std::exchange(group.run, run) != run) group.file = zone.file;
      if (group.file != zone.file) collisions[&group].insert({group.file, zone.file});
    }
    for (const auto& [group, files] : collisions) group->parts = std::max(group->parts, parts_that_differ(files));
  }

  std::vector<std::vector<std::size_t>> rows_of_runs;
  std::map<std::pair<Namesakes*, std::string_view>, std::size_t> rows_by_file;
  auto next_group = groups.begin();
  for (const Digest* run : runs) {
    std::vector<std::size_t>& its_rows = rows_of_runs.emplace_back();
    for (const ZoneDigest& zone : run->zones) {
      Namesakes* group = *next_group++;
      std::size_t& row =
          group->parts == 0
              ? group->row
              : rows_by_file.try_emplace({group, path_end(zone.file, group->parts)}, SIZE_MAX).first->second;
      if (row == SIZE_MAX) row = rows.size(), rows.push_back({nullptr, group->parts > 0});
      rows[row].zone = &zone;
      its_rows.push_back(row);
    }
  }
  return rows_of_runs;
}

}  // namespace frametap::inline compare
