#include "export/tables/schema.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/scratch.h"
#include "export/byte_buffer.h"
#include "export/tables/declared_table.h"
#include "export/tables/event_rows.h"
#include "export/tables/inserter.h"

namespace frametap::inline exports {
namespace {

constexpr int schema_version = 1;

template <class Row>
void fill_rows(const Analysis& analysis, RowSink& rows) {
  RowInserter<Row> inserter(analysis.capture, rows);
  for_each_selected<Row>(analysis, [&](const Row& row) { inserter.add(row); });
}

struct Filling {
  std::string table;
  unsigned folds;
  void (*fill)(const Analysis&, RowSink&);
};

std::vector<Filling> all_fillings() {
  std::vector<Filling> fillings;
  for (const PlainTable& table : plain_tables()) fillings.push_back({table.name, table.folds, table.fill});
  SqlTables::for_each([&]<class Row>() { fillings.push_back({rows_table_of<Row>(), needs::nothing, fill_rows<Row>}); });
  return fillings;
}

}  // namespace

CaptureDatabase::CaptureDatabase(bool holds_many) : database(sql::Database::scratch()), holds_many_(holds_many) {
  std::string schema = fmt::format("CREATE TABLE captures({});\n", captures_table.columns);
  for (const PlainTable& table : plain_tables()) {
    const char* key = !std::string_view(table.columns).starts_with("id ") ? ")"
                      : holds_many                                        ? ", PRIMARY KEY(capture, id)) WITHOUT ROWID"
                                                                          : ", PRIMARY KEY(id))";
    schema +=
        fmt::format("CREATE TABLE {}({}{}{};\n", table.name, table.columns, holds_many ? ", capture TEXT" : "", key);
  }
  SqlTables::for_each([&]<class Row>() { schema += SqlDeclaration::of<Row>(holds_many); });
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; BEGIN; {}", sql::application_id,
                               schema_version, schema));
}

void CaptureDatabase::add_to_captures(const Row& row) const {
  Inserter rows(database, captures_table.name, "");
  rows.add_row(row);
  rows.finish();
}

void CaptureDatabase::add(const CaptureLabel& label, const CaptureReader& reader, const Filter& filter,
                          const TablesRead* wanted) const {
  std::vector<Filling> fillings = all_fillings();
  std::erase_if(fillings,
                [wanted](const Filling& each) { return wanted != nullptr && !wanted->names.contains(each.table); });
  unsigned folds = needs::nothing;
  for (const Filling& filling : fillings) folds |= filling.folds;
  if (wanted != nullptr && !wanted->counts_calls_of_frames) folds &= ~needs::frame_calls;
  const Analysis analysis(reader, filter, folds);
  for (const Filling& filling : fillings) {
    Inserter rows(database, filling.table, holds_many_ ? label.id : "");
    filling.fill(analysis, rows);
    rows.finish();
  }
  add_to_captures(capture_row(label, analysis));
}

void CaptureDatabase::add_skipped(const CaptureLabel& label, const std::string& why) const {
  add_to_captures(skipped_row(label, why));
}

void CaptureDatabase::finish() const {
  // A capture may have turned out to be damaged after some of its rows were in.
  const char* skipped = "SELECT capture FROM captures WHERE status = 'skipped'";
  for (const Filling& filling : sql::Statement(database, skipped).step() ? all_fillings() : std::vector<Filling>())
    database.execute(fmt::format("DELETE FROM {} WHERE capture IN ({})", filling.table, skipped));
  database.execute("COMMIT");
}

void CaptureDatabase::write(std::FILE* out) const {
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

std::vector<std::string> table_names() {
  std::vector<std::string> names = {"spans", captures_table.name};
  for (const PlainTable& table : plain_tables()) {
    if (table.is_for_users) names.emplace_back(table.name);
  }
  EventTables::for_each([&]<class Row>() { names.emplace_back(Row::table.name); });
  return names;
}

bool TablesRead::has_arguments() const {
  return names.contains(rows_table_of<CallArguments>()) || names.contains(rows_table_of<GpuOperation>()) ||
         names.contains(rows_table_of<MpiCall>());
}

}  // namespace frametap::inline exports
