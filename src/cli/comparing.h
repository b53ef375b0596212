// The flags that compare, bench and history share.
#pragma once

#include "cli/flags.h"
#include "jobs/compare.h"

namespace frametap::inline cli {

void add_format_flag(Flags& flags, Format& format);
void add_printing_flags(Flags& flags, PrintingOptions& printing);
void add_output_dir_flag(Flags& flags, std::string& folder);
/// What can be compared. It refers to `output_dir`.
Choices files_or_iterations(const std::string& output_dir);
/// Those of the usual results folder.
Choices files_or_iterations();
/// A script may give them the --config that it gave to bench. Where the results are does not depend on it.
void accept_config_flag(Flags& flags);
/// `settings` gets threshold and gate_on.
void add_gate_flags(Flags& flags, bool& gate, Settings& settings);

}  // namespace frametap::inline cli
