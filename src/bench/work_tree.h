// A commit, checked out in a temporary folder for as long as this object lives.
#pragma once

#include <filesystem>

#include "base/file.h"
#include "bench/interrupts.h"

namespace frametap::inline bench {

class WorkTree {
 public:
  /// With no commit, it has the tracked files of `repository` as they are now. It also has the submodules that
  /// `repository` has, and fetches none.
  WorkTree(const std::filesystem::path& repository, const std::string& commit, Interrupts& interrupts);
  ~WorkTree() { remove(); }
  WorkTree(const WorkTree&) = delete;
  WorkTree& operator=(const WorkTree&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void check_out(const std::filesystem::path& repository, const std::string& commit, const std::filesystem::path& to,
                 Interrupts& interrupts);
  void remove() noexcept;

  std::filesystem::path path_;
  Descriptor lock_;  ///< On the folder above. A tree without one was left by a frametap that was killed.
  std::vector<std::pair<std::string, std::string>> added_;  ///< Each repository and its work tree.
};

}  // namespace frametap::inline bench
