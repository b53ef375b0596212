// Adds up each zone of a run, and finds how much its time varies from one tenth of the frames to the next.
#pragma once

#include "compare/digest.h"

namespace frametap::inline compare {

void add_zones(const CaptureReader& reader, const Selection& selection, const DigestOptions& options, Digest& digest);

}  // namespace frametap::inline compare
