// profile's flags for a flight recording.
#pragma once

#include "cli/flags.h"
#include "collect/flight/options.h"

namespace frametap::inline cli {

/// `needs_keep_last` is set to a flag that was given and means nothing without --keep-last.
void add_flight_flags(Flags& flags, FlightOptions& options, std::string& needs_keep_last);

}  // namespace frametap::inline cli
