// The sections of a .tracy file that the later ones refer to: its strings, threads and source locations.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "import/tracy/container.h"

namespace frametap::tracy {

class FileTables {
 public:
  FileTables(Input& in, CaptureSink& sink) : in_(in), sink_(sink) {}

  void read();

  /// All are empty for one that is not there.
  [[nodiscard]] std::string_view at_index(std::uint64_t index) const {
    return index < strings_.size() ? std::string_view(strings_[index]) : "";
  }
  [[nodiscard]] std::string_view at_address(std::uint64_t address) const;
  /// Reads 3 bytes that hold an index plus 1.
  std::string_view read_index();
  /// Reads a reference of either kind. Nothing for one that is not set.
  std::optional<std::string_view> read_reference();

  ThreadId thread(std::uint64_t tid);
  /// By Tracy's own small number for it.
  ThreadId numbered_thread(std::uint16_t number, ThreadId otherwise) {
    return number > 0 && number < tids_.size() ? thread(tids_[number]) : otherwise;
  }
  /// That which has the process's id, or else the first.
  ThreadId main_thread(std::uint64_t pid);

  /// Throws Damaged.
  [[gnu::always_inline]] NameId zone(std::int16_t location) {
    NameId& known = zones_[static_cast<std::uint16_t>(location)];
    return known != no_name ? known : known = define(location, category::zone);
  }
  NameId gpu_zone(std::int16_t location);
  /// Whether zone() has met the zone that ends Kit's frames.
  [[nodiscard]] bool is_of_kit() const { return is_of_kit_; }

 private:
  struct Location {
    std::string_view name;
    std::string_view file;
    std::uint32_t line = 0;
  };

  void read_strings();
  void read_locations();
  Location read_location();
  NameId define(std::int16_t location, Category category);

  Input& in_;
  CaptureSink& sink_;
  std::vector<std::string> strings_;
  std::unordered_map<std::uint64_t, std::size_t> by_address_;
  std::unordered_map<std::uint64_t, std::size_t> thread_names_;
  std::vector<std::uint64_t> tids_;
  std::unordered_map<std::uint64_t, ThreadId> threads_;
  std::vector<Location> static_locations_;
  std::vector<Location> dynamic_locations_;
  std::vector<NameId> zones_ = std::vector<NameId>(65536, no_name);
  std::map<std::int16_t, NameId> gpu_zones_;
  bool is_of_kit_ = false;
};

}  // namespace frametap::tracy
