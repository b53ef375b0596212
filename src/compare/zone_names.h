// Takes out of zones' names what differs from one run to the next, as the addresses and counters in Kit's do.
#pragma once

#include <vector>

#include "compare/digest.h"

namespace frametap::inline compare {

/// An address becomes 0x*, and the numbers in a name that counts become *. Such zones are then namesakes.
void normalise_names(std::vector<ZoneDigest>& zones);

}  // namespace frametap::inline compare
