// The flags that choose what is read, and where it goes. stats, export, query and report share them.
#pragma once

#include "cli/flags.h"
#include "jobs/input.h"
#include "jobs/output_file.h"
#include "model/frame_marker.h"

namespace frametap::inline cli {

/// The names of all output formats.
std::vector<std::string> format_names();

Flags::Handler append_to(std::vector<std::string>& list);
Flags::Handler output_handler(OutputChoice& output);

void add_filter_flags(Flags& flags, Filter& filter);
void add_all_runs_flag(Flags& flags, bool& value);
void add_symbols_flag(Flags& flags, std::vector<std::string>& folders);
/// The value of --frame-marker-every.
std::int64_t marker_count_value(const std::string& value);
void add_frame_marker_flag(Flags& flags, FrameMarker& frame_marker);
/// That, and the separator of a table.
void add_reading_flags(Flags& flags, FrameMarker& frame_marker, std::string& separator);

}  // namespace frametap::inline cli
