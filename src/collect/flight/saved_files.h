// The numbered files of a flight recording. It keeps them within their limits, and keeps the worst.
#pragma once

#include <sys/types.h>

#include <set>

#include "base/file.h"
#include "collect/flight/options.h"

namespace frametap::inline collect {

class SavedFiles {
 public:
  /// `pattern` is that of --output. With `overwrite`, the first save removes those of earlier runs. Fails if nothing
  /// can be written.
  SavedFiles(const std::string& pattern, bool overwrite, pid_t app, const FlightOptions& options);

  /// Whether a file of about this size would be kept. The files of earlier runs under the same name count too.
  bool has_room_for(const FlightSave& save, std::uint64_t bytes);
  /// The file appears whole, or not at all. `write` returns an errno, or 0. Throws std::system_error.
  std::string add(const FlightSave& save, const std::function<int(Descriptor)>& write);
  /// Removes the least bad files until the limits hold, and returns them. The newest stays.
  std::vector<SavedFile> trim();

  /// The worst first.
  [[nodiscard]] std::vector<SavedFile> of_this_run() const;
  [[nodiscard]] bool is_off() const { return stem_.empty(); }

 private:
  void find_earlier_files();
  [[nodiscard]] bool are_too_many(const std::vector<SavedFile>& files) const;

  std::string stem_;  ///< The path, up to the dash before the number. Empty for --output none.
  bool overwrites_;
  std::size_t most_files_;
  std::uint64_t most_bytes_;
  bool knows_earlier_files_ = false;
  std::int64_t last_number_ = 0;
  std::vector<SavedFile> files_;      ///< The oldest first.
  std::set<std::string> to_replace_;  ///< Those of earlier runs, until a new one is whole.
};

}  // namespace frametap::inline collect
