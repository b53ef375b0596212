// The part of a catalog's `run` that holds the facts about the run, which the format has as texts by name.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/run_info.h"

namespace frametap::store {

void write_facts(const RunInfo& run, nlohmann::json& out);
/// Throws what nlohmann::json does.
void read_facts(const nlohmann::json& in, RunInfo& run);

}  // namespace frametap::store
