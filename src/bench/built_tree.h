// One version of a benchmark's app, built in a work tree of its own.
#pragma once

#include "base/error.h"
#include "bench/plan.h"
#include "bench/results.h"
#include "bench/work_tree.h"

namespace frametap::inline bench {

/// That version cannot be built, or lacks what the benchmark runs.
class BuildFailed : public Error {
 public:
  using Error::Error;

  /// The first sentence, without its stop.
  [[nodiscard]] std::string clause() const {
    const std::string text = what();
    return text.substr(0, std::min(text.find(". "), text.size() - 1));
  }
};

class BuiltTree {
 public:
  /// `folder` is the benchmark's. With no commit, it is built from the user's files as they are. Throws BuildFailed.
  BuiltTree(const std::filesystem::path& folder, const std::string& commit, const std::vector<std::string>& build,
            const Results& results, Interrupts& interrupts);

  /// Makes the plan's folder, command and variables refer to this tree. Throws BuildFailed.
  void take_in(Plan& plan) const;
  /// A clause, if the app of that capture ran code from the user's own folder that this tree has too.
  [[nodiscard]] std::string check_origin(const CaptureReader& reader) const;

  [[nodiscard]] const std::string& commit() const { return commit_; }

 private:
  [[nodiscard]] std::optional<std::filesystem::path> counterpart_of(const std::filesystem::path& path) const;
  [[nodiscard]] std::string with_own_paths(std::string text, bool always = false) const;
  /// Those of frametap's that name the user's files, with new values.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> inherited_variables() const;
  [[nodiscard]] std::string provide(const std::string& word, const std::filesystem::path& cwd, bool is_program) const;

  std::filesystem::path root_;
  std::filesystem::path folder_;
  std::string commit_;
  std::string title_;
  bool has_build_;
  WorkTree tree_;
};

/// Names the files that a tree of the user's own files will lack.
void tell_of_untracked_files(const std::filesystem::path& folder, const Results& results);

}  // namespace frametap::inline bench
