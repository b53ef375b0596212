#include "export/parquet/tables.h"

#include <bit>
#include <future>

#include "base/text.h"
#include "export/parquet/file.h"
#include "export/tables/declared_table.h"
#include "export/tables/event_rows.h"

namespace frametap::parquet {
namespace {

constexpr std::size_t group_rows = 1 << 17, group_text_bytes = 16 << 20;

/// A table's file, which is made only once it has something to hold.
class LazyFile {
 public:
  /// Unless the table has one, the column `capture` is added.
  LazyFile(const FileMaker& make, std::string table, std::vector<File::Column> columns, std::string capture)
      : make_(make), table_(std::move(table)), columns_(std::move(columns)), capture_(std::move(capture)) {
    adds_capture_ = columns_.front().name != "capture";
    if (adds_capture_) columns_.push_back({"capture", Type::text});
  }

  File& file() { return file_ ? *file_ : file_.emplace(columns_, make_(table_)); }
  void end_group(std::size_t rows) {
    Ids same;
    same.distinct = {0}, same.rows = rows;
    if (adds_capture_) file().add_looked_up(same, [this](std::int64_t) { return capture_; });
  }
  /// With no capture, it is the file that has only the columns.
  void finish() { file_ || capture_.empty() ? file().finish() : void(); }

 private:
  const FileMaker& make_;
  std::string table_;
  std::vector<File::Column> columns_;
  std::string capture_;
  bool adds_capture_;
  std::optional<File> file_;
};

std::vector<File::Column> columns_in(const PlainTable& table) {
  std::vector<File::Column> columns;
  for (const std::string& declared : split(table.columns, ',')) {
    std::string name = split(trim(declared), ' ').front();
    std::erase(name, '"');
    columns.push_back({name, declared.ends_with("INTEGER") ? Type::integer
                             : declared.ends_with("REAL")  ? Type::real
                                                           : Type::text});
  }
  return columns;
}

class PlainWriter final : public RowSink {
 public:
  PlainWriter(const FileMaker& make, const PlainTable& table, const std::string& capture)
      : out_(make, table.name, columns_in(table), capture), columns_(columns_in(table).size()) {}

  void end_row() override {
    for (std::size_t at = 0; at < columns_.size(); ++at) columns_[at].push_back(std::move(cells()[at]));
    cells().clear();
    // A cell takes five times the memory of a number.
    if (columns_.front().size() == group_rows / 4) write_group();
  }
  void finish() { write_group(), out_.finish(); }

 private:
  void write_group() {
    const std::size_t rows = columns_.front().size();
    if (rows == 0) return;
    for (std::vector<Cell>& column : columns_) out_.file().add_cells(column), column.clear();
    out_.end_group(rows);
  }

  LazyFile out_;
  std::vector<std::vector<Cell>> columns_;
};

/// The fields of a declared table, and the columns that come from each. It mirrors SqlDeclaration.
class EventColumns {
 public:
  using Lookup = std::function<Cell(const Analysis&, std::int64_t)>;
  struct Column {
    File::Column about;
    std::size_t field;
    Lookup lookup;  ///< Empty if the field holds the values themselves.
  };

  template <class Row>
  static EventColumns of() {
    EventColumns all;
    const Row row;
    Row::columns(row, all);
    if (has_frame_column<Row>) all("frame", std::int64_t{});
    if (*Row::table.sql_columns == '\0') return all;
    const std::vector<Column> declared = std::exchange(all.columns, {});
    for (const std::string& name : split(Row::table.sql_columns, ','))
      all.columns.push_back(
          *std::ranges::find(declared, trim(name), [](const Column& each) { return each.about.name; }));
    return all;
  }

  template <class Field>
  void operator()(std::string_view name, const Field& /*field*/, ColumnOptions /*options*/ = {}) {
    if (name.empty()) return;
    if constexpr (has_spelling<Field>) {
      add<Field>(name, Type::text, [](const Analysis&, Field value) { return std::string(name_of(value)); });
    } else if constexpr (requires { this->add_names(name, Field{}); }) {
      add_names(name, Field{});
    } else {
      const Type type = std::is_same_v<Field, double>        ? Type::real
                        : std::is_same_v<Field, std::string> ? Type::text
                                                             : Type::integer;
      columns.push_back({{std::string(name), type}, fields});
    }
    ++fields;
  }

  std::vector<Column> columns;
  std::size_t fields = 0;

 private:
  template <class Id>
  void add(std::string_view name, Type type, auto value_of, const Cell& of_null = {}) {
    columns.push_back({{std::string(name), type}, fields, [=](const Analysis& analysis, std::int64_t id) {
                         return id != null ? Cell(value_of(analysis, static_cast<Id>(id))) : of_null;
                       }});
  }

  void add_names(std::string_view name, NameId /*kind*/) {
    add<NameId>(name, Type::text, [](const Analysis& in, NameId id) { return printed_name(in.capture.names[id]); });
    const auto category = [](const Analysis& in, NameId id) {
      return std::string(name_of(in.capture.names[id].category));
    };
    if (name == "name") add<NameId>("category", Type::text, category, "batch");
  }
  void add_names(std::string_view name, ThreadId /*kind*/) {
    const auto tid = [](const Analysis& in, ThreadId id) { return in.capture.threads[id].tid; };
    if (name == "thread") {
      add<ThreadId>("pid", Type::integer, [](const Analysis& in, ThreadId id) { return in.capture.threads[id].pid; });
      add<ThreadId>("tid", Type::integer, tid);
    }
    add<ThreadId>(name, Type::text, [](const Analysis& in, ThreadId id) { return in.capture.threads[id].name; });
    if (name == "waker") add<ThreadId>("waker_tid", Type::integer, tid);
  }
  void add_names(std::string_view name, QueueId /*kind*/) {
    add<QueueId>(name, Type::text, [](const Analysis& in, QueueId id) { return in.capture.queues[id].name; });
  }
  void add_names(std::string_view name, StackId /*kind*/) {
    const auto last = [](const Analysis& in, StackId id) { return in.stacks().frames_of(id).back(); };
    add<StackId>(name, Type::text,
                 [](const Analysis& in, StackId id) { return in.stacks().folded(in.stacks().frames_of(id)); });
    columns.push_back({{"stack_id", Type::integer}, fields});
    add<StackId>("function", Type::text,
                 [=](const Analysis& in, StackId id) { return in.stacks()[last(in, id).function].name; });
    add<StackId>("module", Type::text,
                 [=](const Analysis& in, StackId id) { return if_known(in.stacks()[last(in, id).function].module); });
    add<StackId>("location", Type::text,
                 [=](const Analysis& in, StackId id) { return if_known(in.stacks().location_of(last(in, id))); });
  }
};

/// Holds a row group by field, as numbers. A declared table has at most one field of text.
class EventGroup {
 public:
  EventGroup(const FileMaker& make, const char* table, EventColumns declared, const std::string& capture)
      : declared_(std::move(declared)), out_(make, table, abouts(), capture) {}

  /// Where the next row's first field goes. Each further field is `stride` on.
  std::int64_t* next_row() {
    if (rows_ == 0) numbers_.resize(declared_.fields * stride);
    return &numbers_[rows_++];
  }
  void add_text(const std::string& text) { texts_.emplace_back(text), text_bytes_ += text.size(); }
  [[nodiscard]] bool is_full() const { return rows_ == group_rows || text_bytes_ > group_text_bytes; }

  /// With `is_apart`, another thread encodes it while the next is filled. Its lookups must then not read the capture.
  [[gnu::noinline]] void write(const Analysis& analysis, bool is_apart = false) {
    if (encoding_.valid()) encoding_.get();
    if (rows_ == 0) return;
    std::swap(numbers_, full_);
    const auto work = [this, &analysis, rows = std::exchange(rows_, 0), texts = std::exchange(texts_, {})] {
      encode(analysis, rows, texts);
    };
    text_bytes_ = 0;
    is_apart ? void(encoding_ = std::async(work)) : work();
  }
  void finish() { out_.finish(); }

  /// A little more than a group, so that a row's fields do not all fall on the same lines of the cache.
  static constexpr std::size_t stride = group_rows + 72;

 private:
  void encode(const Analysis& analysis, std::size_t rows, std::span<const Cell> texts) {
    std::size_t field_of_ids = SIZE_MAX;
    for (const auto& [about, field, lookup] : declared_.columns) {
      const auto values = std::span(full_).subspan(field * stride, rows);
      if (!lookup) {
        about.type == Type::text ? out_.file().add_cells(texts) : out_.file().add_numbers(values);
        continue;
      }
      if (std::exchange(field_of_ids, field) != field) ids_.take(values);
      out_.file().add_looked_up(ids_, std::bind_front(lookup, std::cref(analysis)));
    }
    out_.end_group(rows);
  }

  [[nodiscard]] std::vector<File::Column> abouts() const {
    std::vector<File::Column> all;
    for (const EventColumns::Column& column : declared_.columns) all.push_back(column.about);
    return all;
  }

  EventColumns declared_;
  LazyFile out_;
  RawVector<std::int64_t> numbers_, full_;
  std::vector<Cell> texts_;
  std::size_t rows_ = 0, text_bytes_ = 0;
  Ids ids_;
  std::future<void> encoding_;  ///< It is last, so that it ends before the rest does.
};

/// Stores the fields of one row. It mirrors RowInserter.
struct FieldStorer {
  const RunInfo& run;
  EventGroup& group;
  std::int64_t* next = group.next_row();

  template <class Field>
  [[gnu::always_inline]] void operator()(const char* name, const Field& field, ColumnOptions options = {}) {
    if (*name == '\0') return;
    std::int64_t& value = *std::exchange(next, next + EventGroup::stride);
    if (!options.is_known || (options.known_if != nullptr && !(run.provenance.*options.known_if))) {
      value = null;
    } else if constexpr (std::is_same_v<Field, Nanoseconds>) {
      value = (options.is_timestamp ? field + run.origin : field).count();
    } else if constexpr (std::is_enum_v<Field>) {
      value = index_of(field) != UINT32_MAX ? std::int64_t{index_of(field)} : null;
    } else if constexpr (std::is_same_v<Field, double>) {
      // Negative zero has the bits of null.
      value = std::bit_cast<std::int64_t>(field == 0 ? 0.0 : field);
    } else if constexpr (std::is_integral_v<Field>) {
      value = field;
    } else if constexpr (requires { field.has_value(); }) {
      value = field ? std::int64_t{*field} : null;
    } else {
      group.add_text(field);
    }
  }
};

template <class Row>
void write_events(const Analysis& analysis, const std::string& capture, const FileMaker& make) {
  if constexpr (!std::is_same_v<Row, SpanRow>) {
    if (!has_rows_of<Row>(analysis.reader)) return;
  }
  EventGroup group(make, Row::table.name, EventColumns::of<Row>(), capture);
  FrameNumbers frames(analysis.capture);
  for_each_selected<Row>(
      analysis, [&](const Row& row) __attribute__((flatten)) {
        FieldStorer fields{analysis.capture.run, group};
        Row::columns(row, fields);
        if constexpr (has_frame_column<Row>) fields("frame", frames.at(row.anchor().thread, row.anchor().start));
        if (group.is_full()) group.write(analysis, std::is_same_v<Row, SpanRow>);
      });
  group.write(analysis);
  group.finish();
}

void write_capture_row(const Row& row, const std::string& capture, const FileMaker& make) {
  PlainWriter rows(make, captures_table, capture);
  rows.add_row(row);
  rows.finish();
}

}  // namespace

void write_tables(const CaptureLabel& label, const CaptureReader& reader, const Filter& filter, const FileMaker& make) {
  unsigned folds = needs::nothing;
  for (const PlainTable& table : plain_tables()) folds |= table.folds;
  // The spans take about as long as all else, and need none of the analysis.
  std::future<void> spans = std::async(
      std::launch::async, [&] { write_events<SpanRow>(Analysis(reader, filter, needs::nothing), label.id, make); });
  const Analysis analysis(reader, filter, folds);
  for (const PlainTable& table : plain_tables()) {
    if (!table.is_for_users) continue;
    PlainWriter rows(make, table, label.id);
    table.fill(analysis, rows);
    rows.finish();
  }
  EventTables::for_each([&]<class Row>() { write_events<Row>(analysis, label.id, make); });
  spans.get();
  write_capture_row(capture_row(label, analysis), label.id, make);
}

void write_skipped(const CaptureLabel& label, const std::string& why, const FileMaker& make) {
  write_capture_row(skipped_row(label, why), label.id, make);
}

void write_empty_tables(const FileMaker& make) {
  for (const PlainTable& table : plain_tables()) {
    if (table.is_for_users) PlainWriter(make, table, "").finish();
  }
  SqlTables::for_each([&]<class Row>() { EventGroup(make, Row::table.name, EventColumns::of<Row>(), "").finish(); });
  PlainWriter(make, captures_table, "").finish();
}

}  // namespace frametap::parquet
