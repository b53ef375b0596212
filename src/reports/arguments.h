// What may follow a report's name after colons, as in cuda_gpu_kern_sum:base and um_sum:rows=20.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include "analysis/analysis.h"

namespace frametap::inline reports {

struct ReportArguments {
  enum class Spelling { demangled, base, mangled };

  Spelling spelling = Spelling::demangled;
  bool has_range_name = false;
  std::optional<std::uint64_t> rows;

  [[nodiscard]] unsigned folds() const {
    return spelling != Spelling::demangled || has_range_name ? needs::arguments : needs::nothing;
  }
};

/// What a report takes, as its help shows it.
namespace takes {
inline constexpr std::string_view spelling = "[:base|:mangled]", kernel_name = "[:nvtx-name][:base|:mangled]",
                                  rows = "[:rows=<limit>]", ticks = "[:ticks_threshold=<ticks_per_ms>]";
}

/// `request` is the name with its arguments. Fails on one that is not in `accepted`.
ReportArguments parse_arguments(std::string_view request, std::string_view accepted);

}  // namespace frametap::inline reports
