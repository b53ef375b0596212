// A results folder: the files of each run, and history/NAME/N.json for each iteration. Several processes may write it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/file.h"
#include "bench/iteration.h"

namespace frametap::inline bench {

struct History {
  std::vector<Iteration> iterations;               ///< In order.
  std::map<std::int64_t, std::string> unreadable;  ///< Why, by number.

  [[nodiscard]] std::int64_t next_number() const;
  /// Of those with this setup: the latest baseline, and the latest that did not fail. Null if there is none.
  [[nodiscard]] const Iteration* reference(const Setup& setup) const;
  [[nodiscard]] const Iteration* latest(const Setup& setup) const;
  /// The reference of the latest iteration that did not fail.
  [[nodiscard]] const Iteration* current_reference() const;
};

class Results {
 public:
  /// If `folder` is empty, it is frametap-results beside the nearest frametap.toml, or else here.
  explicit Results(const std::string& folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::string file(const std::string& stem, const char* extension) const {
    return folder_ / (stem + extension);
  }
  [[nodiscard]] std::vector<std::string> benchmarks() const;
  [[nodiscard]] History history(const std::string& benchmark, IterationPart part = IterationPart::whole) const;
  /// The same, but it fails with a suggestion if there is none.
  [[nodiscard]] History known_history(const std::string& benchmark, IterationPart part = IterationPart::whole) const;

  /// Makes the log of a run, and with it claims `stem`, which it may lengthen.
  [[nodiscard]] Descriptor claim(std::string& stem) const;

  /// Held from reading a history to adding to it.
  [[nodiscard]] Descriptor lock(const std::string& benchmark) const;
  /// The file appears whole or not at all. The number goes up if it was taken.
  void add(Iteration& iteration) const;

 private:
  [[nodiscard]] std::filesystem::path history_folder(const std::string& benchmark) const {
    return folder_ / "history" / benchmark;
  }

  std::filesystem::path folder_;
};

}  // namespace frametap::inline bench
