// What is kept of one `frametap bench`, and its form in JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/plan.h"
#include "compare/digest.h"

namespace frametap::inline bench {

struct Iteration {
  struct Run {
    std::string stem;  ///< Of its files, which are in the results folder.
    Digest figures;    ///< Without zones.
  };
  /// Of the frame time, as it was judged then.
  struct Verdict {
    std::string against;
    std::string outcome;
    std::optional<double> percent;
  };

  /// What a history shows of the runs.
  struct Outline {
    std::size_t runs = 0;
    std::map<std::string, double> metrics;  ///< Their typical values.
    std::vector<std::string> further;  ///< The names of those of the whole app: its CPU time, counts and own figures.
  };

  std::string benchmark;
  std::int64_t number = 0;
  std::string time;
  std::string note;
  std::string commit;
  Setup setup;
  std::string pairing;
  std::string failure;  ///< A clause. A failed iteration is never compared with.
  bool is_baseline = false;
  std::vector<Run> runs;
  std::optional<Verdict> from_reference;
  std::optional<Verdict> from_previous;
  std::string gate;
  Outline outline;  ///< Only of one that was read.

  [[nodiscard]] std::string name() const { return benchmark + "@" + std::to_string(number); }
};

std::string to_json(const Iteration& iteration);

/// An outline may come with no runs, which are nearly all of the file.
enum class IterationPart { whole, outline };
/// `path` is what messages call it.
Iteration parse_iteration(std::string text, const std::string& path, IterationPart part);

}  // namespace frametap::inline bench
