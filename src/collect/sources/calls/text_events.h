// Makes sense of the recorder's text events: each becomes a fact about the run, or a diagnostic.
#pragma once

#include "collect/target.h"
#include "wire/record.h"

namespace frametap::inline collect {

void add_device(Api api, const std::string& name, Target& target);
void apply_text_event(wire::Topic topic, std::string_view text, Target& target);

}  // namespace frametap::inline collect
