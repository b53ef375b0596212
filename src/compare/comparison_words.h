// A comparison's figures as people read them, and its conclusion.
#pragma once

#include <string>

#include "compare/gate.h"

namespace frametap::inline compare {

/// In the unit that suits it: "1.02 ms", "34.6 us".
std::string short_time(double nanoseconds);
/// With the decimals that suit it.
std::string short_number(double value);
/// With up to four decimals, so that a small change shows.
std::string short_count(double value);
std::string signed_percent(double percent);

/// Its name, cut to `widest` cells, and what tells it from its namesakes.
std::string zone_label(const ZoneRow& row, std::size_t widest);
/// Its file and line, or its API.
std::string zone_source(const ZoneDigest& zone);

/// Its name, cut likewise, and its line or its module.
std::string function_label(const FunctionChange& function, std::size_t widest);

/// What changed, and which zones account for it.
std::string conclusion_of(const Comparison& comparison, const Contrast& contrast);
std::string sentence_of(const Gate& gate);

/// Its outcome. An amount, such as memory or a count, is "more" or "less".
std::string verdict_word(const Judgement& judgement, bool is_amount);

/// "after (5 runs of 600 frames) against before (5 runs of 600 frames)".
std::string heading_of(const Comparison& comparison);
/// The paragraphs that end a comparison.
std::vector<std::string> closing_words(const Comparison& comparison, const std::optional<Gate>& gate);

}  // namespace frametap::inline compare
