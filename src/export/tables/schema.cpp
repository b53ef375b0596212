#include "export/tables/schema.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/scratch.h"
#include "export/byte_buffer.h"
#include "export/tables/declared_table.h"
#include "export/tables/inserter.h"
#include "reports/frames/caveats.h"
#include "reports/report.h"

namespace frametap::inline exports {
namespace {

constexpr int schema_version = 1;

constexpr char catalog_tables[] = R"(
CREATE TABLE summary(name TEXT, value);
CREATE TABLE diagnostics(code TEXT, name TEXT, kind TEXT, count INTEGER, message TEXT);
CREATE TABLE names(id INTEGER PRIMARY KEY, name TEXT, category TEXT, source TEXT);
CREATE TABLE threads(id INTEGER PRIMARY KEY, pid INTEGER, tid INTEGER, name TEXT, program TEXT);
CREATE TABLE devices(id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE stacks(id INTEGER PRIMARY KEY, name TEXT, function TEXT, module TEXT, location TEXT);
CREATE TABLE stack_frames(stack_id INTEGER, depth INTEGER, function TEXT, module TEXT, file TEXT, line INTEGER);
CREATE TABLE totals(name TEXT, category TEXT, source TEXT, calls INTEGER, total_ns INTEGER, median_ns REAL,
  min_ns INTEGER, max_ns INTEGER);
CREATE TABLE frames(stream TEXT, frame INTEGER, start_ns INTEGER, duration_ns INTEGER, cpu_ns INTEGER, gpu_ns INTEGER,
  present_wait_ns INTEGER, displayed_ns INTEGER, calls INTEGER, draws INTEGER, energy_mj REAL);
)";

/// Spans are stored by column, so they are declared here for SQL alone.
struct SpanRow {
  static constexpr TableInfo table{0, "spans",
                                   "name, category, start_ns, duration_ns, frame, inside, pid, tid, thread"};

  Span span;
  NameId inside = no_name;

  static void columns(auto& row, auto& column) { span_columns(row.span, column), column("inside", row.inside); }
  [[nodiscard]] Span anchor() const { return span; }
};

using SqlTables = EventTables::With<SpanRow>;

void fill_report(const char* report, const Analysis& analysis, Inserter& rows) {
  const Table table = find_report(report).make(analysis);
  for (Row row; table.next_row(row);) rows.add_row(row);
}

void fill_names(const Analysis& analysis, Inserter& rows) {
  for (const NameId id : analysis.capture.names.ids()) {
    const Name& name = analysis.capture.names[id];
    if (name.category != category::wake_up && name.category != category::other)
      rows.add(id_cell(id), printed_name(name), std::string(name_of(name.category)), name.source);
  }
}

void fill_threads(const Analysis& analysis, Inserter& rows) {
  for (const ThreadId id : analysis.capture.threads.ids()) {
    const Thread& thread = analysis.capture.threads[id];
    rows.add(id_cell(id), thread.pid, thread.tid, thread.name, thread.program);
  }
}

void fill_devices(const Analysis& analysis, Inserter& rows) {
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

void fill_stacks(const Analysis& analysis, Inserter& rows) {
  const CallStacks& stacks = analysis.stacks();
  for_each_sampled_stack(analysis, [&](const Cell& id, std::span<const StackFrame> frames) {
    const Function& last = stacks[frames.back().function];
    rows.add(id, stacks.folded(frames), last.name, if_known(last.module), if_known(stacks.location_of(frames.back())));
  });
}

void fill_stack_frames(const Analysis& analysis, Inserter& rows) {
  for_each_sampled_stack(analysis, [&](const Cell& id, std::span<const StackFrame> frames) {
    for (std::int64_t depth = 0; const auto& [its, line] : frames) {
      const Function& function = analysis.stacks()[its];
      rows.add(id, depth++, function.name, if_known(function.module), if_known(function.file),
               line != 0 ? Cell(std::int64_t{line}) : Cell());
    }
  });
}

void fill_totals(const Analysis& analysis, Inserter& rows) {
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

void fill_diagnostics(const Analysis& analysis, Inserter& rows) {
  constexpr const char* kinds[] = {"note", "gap", "loss"};
  std::vector<Diagnostic> all = analysis.capture.diagnostics;
  std::ranges::move(summary_caveats(analysis), std::back_inserter(all));
  for (const Diagnostic& each : all)
    rows.add(each.code, each.name, kinds[static_cast<std::size_t>(each.kind)], to_cell(each.count), each.message);
}

template <class Row>
void fill_rows(const Analysis& analysis, Inserter& rows) {
  const Selection& selection = analysis.selection;
  RowInserter<Row> inserter(analysis.capture, rows);
  const auto add = [&](const Row& row) {
    if (selection.keeps(row)) inserter.add(row);
  };
  if constexpr (std::is_same_v<Row, SpanRow>) {
    const BatchSource next = selection.apply(analysis.reader.spans());
    for (SpanBatch batch; next(batch);) {
      for (std::size_t at = 0; at < batch.size(); ++at) {
        if (analysis.capture.names[batch.names[at]].category != category::wake_up)
          add({{batch.starts[at], batch.durations[at], batch.names[at], batch.thread}, batch.inside[at]});
      }
    }
  } else if constexpr (std::is_same_v<Row, StateSpan>) {
    for_each_row<Row>(analysis.reader, [&](const StateSpan& whole) {
      if (const StateSpan span = clipped(whole, selection.begin(), selection.end()); span.duration > Nanoseconds{})
        add(span);
    });
  } else {
    for_each_row<Row>(analysis.reader, add);
  }
}

struct Filling {
  std::string table;
  unsigned folds;
  void (*fill)(const Analysis&, Inserter&);
};

std::vector<Filling> all_fillings() {
  std::vector<Filling> fillings = {
      {"summary", needs::durations | needs::study,
       [](const Analysis& analysis, Inserter& rows) { fill_report("summary", analysis, rows); }},
      {"frames", needs::frame_calls | needs::frame_costs,
       [](const Analysis& analysis, Inserter& rows) { fill_report("frame_trace", analysis, rows); }},
      {"diagnostics", needs::study, fill_diagnostics},
      {"names", needs::nothing, fill_names},
      {"threads", needs::nothing, fill_threads},
      {"devices", needs::nothing, fill_devices},
      {"stacks", needs::nothing, fill_stacks},
      {"stack_frames", needs::nothing, fill_stack_frames},
      {"totals", needs::durations | needs::gpu_durations, fill_totals}};
  SqlTables::for_each([&]<class Row>() { fillings.push_back({rows_table_of<Row>(), needs::nothing, fill_rows<Row>}); });
  return fillings;
}

}  // namespace

sql::Database empty_database() {
  std::string schema = catalog_tables;
  SqlTables::for_each([&]<class Row>() { schema += SqlDeclaration::of<Row>(); });
  sql::Database database = sql::Database::scratch();
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; BEGIN; {} COMMIT",
                               sql::application_id, schema_version, schema));
  return database;
}

std::vector<std::string> table_names() {
  std::vector<std::string> names = {"spans", "frames", "totals", "threads", "summary", "diagnostics"};
  EventTables::for_each([&]<class Row>() { names.emplace_back(Row::table.name); });
  names.emplace_back("stack_frames");
  return names;
}

bool has_arguments(const std::set<std::string>& tables) {
  return tables.contains(rows_table_of<CallArguments>()) || tables.contains(rows_table_of<GpuOperation>()) ||
         tables.contains(rows_table_of<MpiCall>());
}

void fill_database(const sql::Database& database, const CaptureReader& reader, const Filter& filter,
                   const std::set<std::string>* wanted) {
  const auto is_wanted = [wanted](const Filling& filling) {
    return wanted == nullptr || wanted->contains(filling.table);
  };
  const std::vector<Filling> fillings = all_fillings();
  unsigned folds = needs::nothing;
  for (const Filling& filling : fillings) folds |= is_wanted(filling) ? filling.folds : needs::nothing;
  const Analysis analysis(reader, filter, folds);
  database.execute("BEGIN");
  for (const Filling& filling : fillings) {
    if (!is_wanted(filling)) continue;
    Inserter rows(database, filling.table);
    filling.fill(analysis, rows);
    rows.finish();
  }
  database.execute("COMMIT");
}

void write_database(const CaptureReader& reader, const Filter& filter, std::FILE* out) {
  const sql::Database database = empty_database();
  fill_database(database, reader, filter);
  ByteBuffer copy(out);
  std::string part(1 << 20, '\0');
  for (off_t offset = 0;;) {
    const ssize_t count = pread(database.file().get(), part.data(), part.size(), offset);
    if (count < 0) fail_for_scratch(describe_errno(errno));
    if (count == 0) return copy.flush();
    copy.put({part.data(), static_cast<std::size_t>(count)});
    offset += count;
  }
}

}  // namespace frametap::inline exports
