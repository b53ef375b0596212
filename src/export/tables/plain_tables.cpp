#include "export/tables/plain_tables.h"

#include <set>

#include "base/text.h"
#include "export/tables/declared_table.h"
#include "reports/frames/caveats.h"
#include "reports/frames/frame_slow.h"
#include "reports/report.h"

namespace frametap::inline exports {
namespace {

void fill_report(const char* report, const Analysis& analysis, RowSink& rows) {
  const Table table = find_report(report).make(analysis);
  for (Row row; table.next_row(row);) rows.add_row(row);
}

void fill_names(const Analysis& analysis, RowSink& rows) {
  for (const NameId id : analysis.capture.names.ids()) {
    const Name& name = analysis.capture.names[id];
    if (name.category != category::wake_up && name.category != category::other)
      rows.add(id_cell(id), printed_name(name), std::string(name_of(name.category)), name.source);
  }
}

void fill_threads(const Analysis& analysis, RowSink& rows) {
  for (const ThreadId id : analysis.capture.threads.ids()) {
    const Thread& thread = analysis.capture.threads[id];
    rows.add(id_cell(id), thread.pid, thread.tid, thread.name, thread.program);
  }
}

void fill_devices(const Analysis& analysis, RowSink& rows) {
  for (const QueueId id : analysis.capture.queues.ids()) rows.add(id_cell(id), analysis.capture.queues[id].name);
}

void for_each_sampled_stack(const Analysis& analysis,
                            const std::function<void(Cell id, std::span<const StackFrame>)>& visit) {
  std::set<StackId> sampled;
  for_each_row<StackSample>(analysis.reader, [&](const StackSample& sample) {
    if (sample.stack != no_stack && analysis.selection.keeps(sample)) sampled.insert(sample.stack);
  });
  for (const StackId id : sampled) visit(id_cell(id), analysis.stacks().frames_of(id));
}

void fill_stacks(const Analysis& analysis, RowSink& rows) {
  const CallStacks& stacks = analysis.stacks();
  for_each_sampled_stack(analysis, [&](const Cell& id, std::span<const StackFrame> frames) {
    const Function& last = stacks[frames.back().function];
    rows.add(id, stacks.folded(frames), last.name, if_known(last.module), if_known(stacks.location_of(frames.back())));
  });
}

void fill_stack_frames(const Analysis& analysis, RowSink& rows) {
  for_each_sampled_stack(analysis, [&](const Cell& id, std::span<const StackFrame> frames) {
    for (std::int64_t depth = 0; const auto& [its, line] : frames) {
      const Function& function = analysis.stacks()[its];
      rows.add(id, depth++, function.name, if_known(function.module), if_known(function.file),
               line != 0 ? Cell(std::int64_t{line}) : Cell());
    }
  });
}

void fill_totals(const Analysis& analysis, RowSink& rows) {
  const Capture& capture = analysis.capture;
  for (const NameId id : capture.names.ids()) {
    const Name& name = capture.names[id];
    if (!analysis.selection.keeps(id) || name.category == category::wake_up) continue;
    const auto add = [&](const auto&... figures) {
      rows.add(printed_name(name), std::string(name_of(name.category)), name.source, figures...);
    };
    const auto& [all, median] = analysis.durations_of(id);
    if (all.count() > 0)
      add(to_cell(all.count()), to_cell(all.total()), median, to_cell(all.min()), to_cell(all.max()));
    if (index_of(id) >= capture.reported.zones.size()) continue;
    const auto& [total, calls] = capture.reported.zones[id];
    add(to_cell(calls.count), to_cell(total), Cell(), to_cell(calls.min), to_cell(calls.max));
  }
}

void fill_diagnostics(const Analysis& analysis, RowSink& rows) {
  constexpr const char* kinds[] = {"note", "gap", "loss"};
  std::vector<Diagnostic> all = analysis.capture.diagnostics;
  std::ranges::move(summary_caveats(analysis), std::back_inserter(all));
  for (const Diagnostic& each : all)
    rows.add(each.code, each.name, kinds[static_cast<std::size_t>(each.kind)], to_cell(each.count), each.message);
}

void fill_slow_frames(const Analysis& analysis, RowSink& rows) {
  SlowFrames all(analysis);
  for (std::optional<SlowFrame> slow; (slow = all.next()) && !slow->is_loading;) {
    const FrameStream& stream = analysis.capture.streams[slow->frame.stream];
    const std::optional<Blame>& blame = slow->blame;
    rows.add(stream.name, stream.frame_at(slow->frame.index), to_cell(slow->time),
             to_cell(slow->time - analysis.study->of(slow->frame.stream).sample.median), if_known(slow->cause),
             blame ? Cell(analysis.stacks()[blame->frame.function].name) : Cell(),
             blame ? if_known(analysis.stacks().location_of(blame->frame)) : Cell(), if_known(slow->object),
             to_cell(slow->begin(analysis.capture) + analysis.origin));
  }
}

void fill_instructions(const Analysis& analysis, RowSink& rows) {
  for_each_row<InstructionCount>(analysis.reader, [&](const InstructionCount& count) {
    if (analysis.selection.keeps(count.time)) rows.add(to_cell(count.time), count.total);
  });
}

void fill_tags(const Analysis& analysis, RowSink& rows) {
  for (const auto& [key, value] : analysis.capture.run.tags) rows.add(key, value);
}

}  // namespace

std::span<const PlainTable> plain_tables() {
  static constexpr PlainTable tables[] = {
      {"frames",
       "stream TEXT, frame INTEGER, start_ns INTEGER, duration_ns INTEGER, cpu_ns INTEGER, gpu_ns INTEGER, "
       "present_wait_ns INTEGER, displayed_ns INTEGER, calls INTEGER, draws INTEGER, energy_mj REAL",
       needs::frame_calls | needs::frame_costs,
       [](const Analysis& analysis, RowSink& rows) { fill_report("frame_trace", analysis, rows); }},
      {"slow_frames",
       "stream TEXT, frame INTEGER, duration_ns INTEGER, lost_ns INTEGER, cause TEXT, function TEXT, location TEXT, "
       "object TEXT, start_ns INTEGER",
       needs::causes, fill_slow_frames},
      {"totals",
       "name TEXT, category TEXT, source TEXT, calls INTEGER, total_ns INTEGER, median_ns REAL, min_ns INTEGER, "
       "max_ns INTEGER",
       needs::durations | needs::gpu_durations, fill_totals},
      {"threads", "id INTEGER, pid INTEGER, tid INTEGER, name TEXT, program TEXT", needs::nothing, fill_threads},
      {"summary", "name TEXT, value", needs::durations | needs::causes,
       [](const Analysis& analysis, RowSink& rows) { fill_report("summary", analysis, rows); }},
      {"diagnostics", "code TEXT, name TEXT, kind TEXT, count INTEGER, message TEXT", needs::study, fill_diagnostics},
      {"stack_frames", "stack_id INTEGER, depth INTEGER, function TEXT, module TEXT, file TEXT, line INTEGER",
       needs::nothing, fill_stack_frames},
      {"instructions", "time_ns INTEGER, total INTEGER", needs::nothing, fill_instructions},
      {"tags", "key TEXT, value TEXT", needs::nothing, fill_tags},
      {"names", "id INTEGER, name TEXT, category TEXT, source TEXT", needs::nothing, fill_names, false},
      {"devices", "id INTEGER, name TEXT", needs::nothing, fill_devices, false},
      {"stacks", "id INTEGER, name TEXT, function TEXT, module TEXT, location TEXT", needs::nothing, fill_stacks,
       false}};
  return tables;
}

Row capture_row(const CaptureLabel& label, const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const RunInfo& run = capture.run;
  // The command may be a wrapper's.
  std::string program = run.command.empty() ? "" : file_name(run.command.front());
  if (const std::optional<StreamId> id = analysis.selection.main_stream(); id && !capture.streams[*id].presents.empty())
    program = capture.threads[capture.streams[*id].presents.back().thread].program;
  std::vector<std::string> tags;
  for (const auto& [key, value] : run.tags) tags.push_back(json_quoted(key) + ": " + json_quoted(value));
  return {
      label.id,
      label.path,
      if_known(program),
      if_known(shell_line(run.command)),
      if_known(run.device),
      if_known(run.driver),
      if_known(run.tags.contains("commit") ? run.tags.at("commit") : label.commit),
      if_known(run.started),
      capture.progress.end > capture.progress.begin ? to_cell(capture.progress.end - capture.progress.begin) : Cell(),
      if_known(label.iteration),
      '{' + join(tags, ", ") + '}',
      if_known(label.flags),
      capture.is_whole ? "ok" : "partial",
      Cell()};
}

Row skipped_row(const CaptureLabel& label, const std::string& why) {
  return {label.id, label.path, {}, {}, {}, {}, {}, {}, {}, if_known(label.iteration), {}, {}, "skipped", why};
}

}  // namespace frametap::inline exports
