// The verdict in words.
#pragma once

#include <string>

#include "analysis/analysis.h"

namespace frametap::inline reports {

const char* name_of(Bound bound);
/// A few words, such as "Limited by the GPU".
std::string headline_of(const Analysis& analysis);

/// One sentence on what limits the main stream, with its numbers. Needs the study.
std::string explain_verdict(const Analysis& analysis);

/// "16.7 ms", with more decimals for less.
std::string in_ms(Nanoseconds time);

}  // namespace frametap::inline reports
