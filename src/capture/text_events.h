// Makes sense of the recorder's text events: each becomes a fact about the run, or a finding.
#pragma once

#include <string_view>

#include "capture/findings.h"
#include "model/capture.h"
#include "wire/record.h"

namespace frametap {

/// Returns whether `run` changed.
bool apply_text_event(wire::Topic topic, std::string_view text, RunInfo& run, Findings& findings);

}  // namespace frametap
