// The metrics of all of an app's threads and processes: its CPU time, its counts of work and its own counters.
#pragma once

#include "analysis/analysis.h"
#include "compare/batches.h"

namespace frametap::inline compare {

/// `calls` has the tally of each name.
void add_call_counts(const Capture& capture, const Batches& batches, const ById<NameId, Tally>& calls, Digest& digest);

void add_process_cpu_time(const Analysis& analysis, Digest& digest);
void add_uploads_and_instructions(const Analysis& analysis, Digest& digest);
void add_energy(const Analysis& analysis, Digest& digest);

/// For a counter, or for what the app printed. It gets another name if that one is taken.
void add_figure(const MetricId& kind, const std::string& name, const Sample& sample, Digest& digest);

}  // namespace frametap::inline compare
