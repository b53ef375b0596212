// How the reports on CUDA spell a kernel and its dimensions.
#pragma once

#include <fmt/format.h>

#include "analysis/analysis.h"
#include "analysis/gpu/launches.h"
#include "reports/arguments.h"

namespace frametap::inline reports {

/// Work that is spelt the same has the same label, which is quicker to compare than the text.
struct WorkLabel {
  NameId name = no_name;
  NameId range = no_name;

  auto operator<=>(const WorkLabel&) const = default;
};

inline WorkLabel label_of(const Analysis& analysis, const GpuOperation& work, const RangesAround& around,
                          const ReportArguments& arguments) {
  using enum ReportArguments::Spelling;
  if (analysis.capture.names[work.span.name].category != category::cuda_kernel) return {work.span.name};
  const NameId other = arguments.spelling == base      ? work.base_name
                       : arguments.spelling == mangled ? work.mangled_name
                                                       : no_name;
  return {other != no_name ? other : work.span.name,
          arguments.has_range_name && !around.empty() ? around.back()->span.name : no_name};
}

inline std::string text_of(const Analysis& analysis, const WorkLabel& label) {
  const auto& names = analysis.capture.names;
  return (label.range != no_name ? names[label.range].text + "/" : "") + names[label.name].text;
}

inline Cell dimensions(const std::array<OptionalInt32, 3>& sizes) {
  const auto& [x, y, z] = sizes;
  return x && y && z ? Cell(fmt::format("{:4} {:4} {:4}", *x, *y, *z)) : Cell();
}

}  // namespace frametap::inline reports
