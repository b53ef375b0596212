// What the collector finds out that the user should know.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/capture.h"
#include "model/diagnostics.h"
#include "system/program.h"

namespace frametap::inline collect {

class Findings {
 public:
  /// `subject` is the program, library, function or cause that the message names.
  void add(const DiagnosticType& type, const std::string& subject = "", std::uint64_t count = 1);

  /// Adds why the recorder cannot be loaded into this program. Returns false if it can.
  bool add_obstacle(Linkage linkage, const std::string& program);

  [[nodiscard]] bool has(const DiagnosticType& type) const {
    return std::ranges::count(entries_, &type, &Entry::type) > 0;
  }
  /// Whether a reason is known why part of the app was not recorded.
  [[nodiscard]] bool has_gap() const;

  [[nodiscard]] std::vector<Diagnostic> all() const;
  /// The diagnostics that have changed since the last call.
  std::vector<Diagnostic> take_changed();

 private:
  struct Entry {
    const DiagnosticType* type;
    std::uint64_t count = 0;
    std::vector<std::string> subjects;
    bool has_more_subjects = false;
    bool changed = false;
  };

  static Diagnostic diagnostic_of(const Entry& entry);

  std::vector<Entry> entries_;
};

}  // namespace frametap::inline collect
