// Makes sense of the recorder's text events: each becomes a fact about the run, or a finding.
#pragma once

#include <string_view>

#include "collect/findings.h"
#include "model/apis.h"
#include "wire/record.h"

namespace frametap::inline collect {

/// Both return whether `run` changed.
bool add_device(const Api& api, const std::string& name, RunInfo& run);
bool apply_text_event(wire::Topic topic, std::string_view text, RunInfo& run, Findings& findings);

}  // namespace frametap::inline collect
