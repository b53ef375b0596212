#include "export/tables/schema.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/scratch.h"
#include "export/byte_buffer.h"
#include "export/tables/inserter.h"
#include "reports/report.h"

namespace frametap::inline exports {
namespace {

constexpr int schema_version = 1;

/// Rows hold ids, so that a long name is stored once. The views put the names back.
constexpr char schema[] = R"(
CREATE TABLE summary(name TEXT, value);
CREATE TABLE names(id INTEGER PRIMARY KEY, name TEXT, category TEXT, source TEXT);
CREATE TABLE threads(id INTEGER PRIMARY KEY, pid INTEGER, tid INTEGER, name TEXT, program TEXT);
CREATE TABLE devices(id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE totals(name TEXT, category TEXT, source TEXT, calls INTEGER, total_ns INTEGER, median_ns REAL,
  min_ns INTEGER, max_ns INTEGER);
CREATE TABLE frames(stream TEXT, frame INTEGER, start_ns INTEGER, duration_ns INTEGER, cpu_ns INTEGER, gpu_ns INTEGER,
  present_wait_ns INTEGER, displayed_ns INTEGER, calls INTEGER, draws INTEGER);
CREATE TABLE span_rows(name_id INTEGER, thread_id INTEGER, start_ns INTEGER, duration_ns INTEGER, frame INTEGER,
  inside_id INTEGER);
CREATE TABLE gpu_rows(name_id INTEGER, thread_id INTEGER, device_id INTEGER, issued_ns INTEGER, start_ns INTEGER,
  end_ns INTEGER, busy_ns INTEGER, frame INTEGER);
CREATE TABLE state_rows(thread_id INTEGER, inside_id INTEGER, start_ns INTEGER, duration_ns INTEGER, running_ns INTEGER,
  runnable_ns INTEGER, blocked_ns INTEGER);
CREATE TABLE counter_rows(name_id INTEGER, thread_id INTEGER, time_ns INTEGER, value REAL);
CREATE TABLE message_rows(thread_id INTEGER, zone_id INTEGER, time_ns INTEGER, text TEXT);

CREATE VIEW spans AS
  SELECT n.name, n.category, start_ns, duration_ns, frame, i.name AS inside, pid, tid, t.name AS thread
  FROM span_rows LEFT JOIN names n ON n.id = name_id LEFT JOIN threads t ON t.id = thread_id
  LEFT JOIN names i ON i.id = inside_id;
CREATE VIEW gpu_work AS
  SELECT n.name, coalesce(n.category, 'batch') AS category, start_ns, end_ns, busy_ns, issued_ns, frame,
    d.name AS device, pid, tid
  FROM gpu_rows LEFT JOIN names n ON n.id = name_id LEFT JOIN threads t ON t.id = thread_id
  LEFT JOIN devices d ON d.id = device_id;
CREATE VIEW thread_states AS
  SELECT pid, tid, t.name AS thread, start_ns, duration_ns, running_ns, runnable_ns, blocked_ns, i.name AS inside
  FROM state_rows LEFT JOIN threads t ON t.id = thread_id LEFT JOIN names i ON i.id = inside_id;
CREATE VIEW counters AS
  SELECT n.name, n.category, time_ns, value, pid
  FROM counter_rows LEFT JOIN names n ON n.id = name_id LEFT JOIN threads t ON t.id = thread_id;
CREATE VIEW messages AS
  SELECT time_ns, text, z.name AS zone, pid, tid, t.name AS thread
  FROM message_rows LEFT JOIN threads t ON t.id = thread_id LEFT JOIN names z ON z.id = zone_id;
)";

template <class Id>
Cell id_cell(Id id) {
  return index_of(id) != UINT32_MAX ? Cell(std::int64_t{index_of(id)}) : Cell();
}

void fill_report(const char* report, const Analysis& analysis, Inserter& rows) {
  const Table table = find_report(report).make(analysis);
  for (Row row; table.next_row(row);) rows.add_row(row);
}

void fill_names(const Analysis& analysis, Inserter& rows) {
  for (const NameId id : analysis.capture.names.ids()) {
    const Name& name = analysis.capture.names[id];
    if (name.category != Category::wake_up && name.category != Category::other)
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
  for (const DeviceId id : analysis.capture.devices.ids()) rows.add(id_cell(id), analysis.capture.devices[id].name);
}

void fill_totals(const Analysis& analysis, Inserter& rows) {
  const Capture& capture = analysis.capture;
  for (const NameId id : capture.names.ids()) {
    const Name& name = capture.names[id];
    if (!analysis.selection.keeps(id) || name.category == Category::wake_up) continue;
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

void fill_spans(const Analysis& analysis, Inserter& rows) {
  FrameNumbers frames(analysis.capture);
  const BatchSource next = analysis.selection.apply(analysis.reader.spans());
  for (SpanBatch batch; next(batch);) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const NameId name = batch.names[row];
      if (!analysis.selection.keeps(name) || analysis.capture.names[name].category == Category::wake_up) continue;
      rows.add(id_cell(name), id_cell(batch.thread), to_cell(batch.starts[row] + analysis.origin),
               to_cell(batch.durations[row]), to_cell(frames.at(batch.thread, batch.starts[row])),
               id_cell(batch.inside[row]));
    }
  }
}

void fill_gpu_work(const Analysis& analysis, Inserter& rows) {
  FrameNumbers frames(analysis.capture);
  for_each_item(analysis.reader.gpu_work(), [&](const GpuWork& work) {
    if (!analysis.selection.keeps(work)) return;
    const auto if_measured = [&work](Nanoseconds time) { return work.is_measured ? to_cell(time) : Cell(); };
    rows.add(id_cell(work.name), id_cell(work.thread), id_cell(work.device), to_cell(work.issued + analysis.origin),
             if_measured(work.start + analysis.origin), if_measured(work.end + analysis.origin), if_measured(work.busy),
             to_cell(frames.at(work.thread, work.issued)));
  });
}

void fill_states(const Analysis& analysis, Inserter& rows) {
  const bool has_runnable = analysis.capture.fact(fact::no_runnable).empty();
  for_each_item(analysis.reader.thread_states(), [&](const StateSpan& whole) {
    const StateSpan span = clipped(whole, analysis.selection.begin(), analysis.selection.end());
    if (span.duration > Nanoseconds{} && analysis.selection.keeps(span.thread))
      rows.add(id_cell(span.thread), id_cell(span.inside), to_cell(span.start + analysis.origin),
               to_cell(span.duration), to_cell(span.running), has_runnable ? to_cell(span.runnable) : Cell(),
               to_cell(span.blocked()));
  });
}

void fill_counters(const Analysis& analysis, Inserter& rows) {
  for_each_item(analysis.reader.counters(), [&](const CounterSample& sample) {
    if (analysis.selection.keeps(Span{sample.time, {}, sample.name, sample.thread}))
      rows.add(id_cell(sample.name), id_cell(sample.thread), to_cell(sample.time + analysis.origin), sample.value);
  });
}

void fill_messages(const Analysis& analysis, Inserter& rows) {
  for_each_item(analysis.reader.messages(), [&](const Message& message) {
    if (analysis.selection.keeps(message.thread) && analysis.selection.keeps(message.time))
      rows.add(id_cell(message.thread), id_cell(message.zone), to_cell(message.time + analysis.origin), message.text);
  });
}

struct Filling {
  const char* table;
  unsigned folds;
  void (*fill)(const Analysis&, Inserter&);
};

constexpr Filling fillings[] = {
    {"summary", needs::durations | needs::study,
     [](const Analysis& analysis, Inserter& rows) { fill_report("summary", analysis, rows); }},
    {"frames", needs::frame_calls | needs::frame_costs,
     [](const Analysis& analysis, Inserter& rows) { fill_report("frame_trace", analysis, rows); }},
    {"names", needs::nothing, fill_names},
    {"threads", needs::nothing, fill_threads},
    {"devices", needs::nothing, fill_devices},
    {"totals", needs::durations | needs::gpu_durations, fill_totals},
    {"span_rows", needs::nothing, fill_spans},
    {"gpu_rows", needs::nothing, fill_gpu_work},
    {"state_rows", needs::nothing, fill_states},
    {"counter_rows", needs::nothing, fill_counters},
    {"message_rows", needs::nothing, fill_messages},
};

}  // namespace

sql::Database empty_database() {
  sql::Database database = sql::Database::scratch();
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; BEGIN; {} COMMIT",
                               sql::application_id, schema_version, schema));
  return database;
}

std::vector<std::string> table_names() {
  return {"spans", "gpu_work", "frames", "totals", "thread_states", "counters", "messages", "threads", "summary"};
}

void fill_database(const sql::Database& database, const CaptureReader& reader, const Filter& filter,
                   const std::set<std::string>* wanted) {
  const auto is_wanted = [wanted](const Filling& filling) {
    return wanted == nullptr || wanted->contains(filling.table);
  };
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
