// What frametap can measure on this machine, and how to get the rest.
#pragma once

#include "base/table.h"
#include "devices/survey.h"

namespace frametap::inline jobs {

Table describe_abilities(const Survey& survey);

/// The source that `profile` would use, in a few words.
std::string best_thread_states();

}  // namespace frametap::inline jobs
