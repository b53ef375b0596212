// The HTML pages. Each is one file, which needs no network.
#pragma once

#include <cstdio>

#include "compare/comparison.h"

namespace frametap::inline page {

void write_run_page(const CaptureReader& reader, const Filter& filter, std::FILE* out);
void write_comparison_page(const Comparison& comparison, std::FILE* out);

}  // namespace frametap::inline page
