// Compares runs, and prints what changed and whether it is real.
#pragma once

#include <cstdio>
#include <optional>

#include "compare/gate.h"
#include "jobs/sides.h"
#include "output/format.h"

namespace frametap::inline jobs {

inline constexpr double default_threshold = 0.05;

struct PrintingOptions {
  Format format = parse_format("column");
  std::optional<std::size_t> top;
};

struct CompareOptions {
  std::vector<std::string> inputs;
  ReadingOptions reading;
  PrintingOptions printing;
  double threshold = default_threshold;
  bool gate = false;
  std::vector<std::string> gate_on;
};

std::vector<Side> read_sides(const CompareOptions& options);
void require_something_shared(const Comparison& comparison);

void print_comparison(const Comparison& comparison, const std::optional<Gate>& gate, const PrintingOptions& options,
                      std::FILE* out);

/// For a format that is for people.
void print_paragraph(const std::string& text, const Format& format, std::FILE* out);

/// Returns the exit status.
int run_compare(const CompareOptions& options);

}  // namespace frametap::inline jobs
