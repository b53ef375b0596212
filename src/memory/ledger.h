// What one process holds in each category of memory, and which categories have changed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace frametap::inline memory {

inline constexpr char total_gpu_memory[] = "Total Physical GPU Memory";
inline constexpr char kernel_gpu_memory[] = "GPU memory (driver)";
inline constexpr char resident_memory[] = "Resident memory";

namespace memory_source {
inline constexpr char exact[] = "exact", estimated[] = "estimated", driver[] = "driver", sampled[] = "sampled";
}

/// An object, as it counts.
struct Holding {
  std::string category;
  const char* source;
  std::int64_t bytes = 0;
  bool is_in_total = false;
  std::string kind;  ///< This and the next make the detailed categories. Either may be empty.
  std::string label;
};

class Ledger {
 public:
  /// Further labels are counted together.
  static constexpr std::size_t most_labels = 1000;

  struct Level {
    const char* source = memory_source::exact;
    bool is_detail = false;
    std::int64_t bytes = 0;
    std::optional<std::int64_t> objects;

    bool operator==(const Level&) const = default;
  };
  using Levels = std::map<std::string, Level>;

  void add(const Holding& holding) { count(holding, 1); }
  void remove(const Holding& holding) { count(holding, -1); }
  /// So that it is listed even with nothing in it.
  void open(const std::string& category, const char* source) {
    add({category, source, 0, true});
    remove({category, source, 0, true});
  }
  /// For a figure that is not made up of objects.
  void set(const std::string& category, const char* source, std::int64_t bytes);
  void empty_all();

  [[nodiscard]] const Levels& levels() const { return levels_; }
  /// The categories that are not as they were at the last call.
  Levels take_changes();

 private:
  Level& touch(const std::string& category);
  void count(const Holding& holding, int sign);

  Levels levels_;
  std::map<std::string, std::optional<Level>> before_;
  std::set<std::string> labels_;
};

}  // namespace frametap::inline memory
