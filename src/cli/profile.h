// profile's flags, which a benchmark takes as keys.
#pragma once

#include "cli/flags.h"
#include "jobs/profile.h"

namespace frametap::inline cli {

ProfileOptions parse_profile(const std::vector<std::string>& arguments);

void show_profile_flags(const std::function<void(const Flags&)>& show);
/// The long ones, without their dashes.
std::vector<std::string> profile_flag_names();

}  // namespace frametap::inline cli
