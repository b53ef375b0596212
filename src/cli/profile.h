// profile's flags, which a benchmark takes as keys.
#pragma once

#include "jobs/profile.h"

namespace frametap::inline cli {

ProfileOptions parse_profile(const std::vector<std::string>& arguments);

/// The long ones, without their dashes.
std::vector<std::string> profile_flag_names();

}  // namespace frametap::inline cli
