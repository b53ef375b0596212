// Turns a capture into blocks. Each goes to the sink at once, so a file is readable whenever its writer dies.
#pragma once

#include <memory>
#include <span>

#include "store/block_sink.h"
#include "store/catalog.h"
#include "store/span_codec.h"
#include "store/tables.h"

namespace frametap::store {

/// A failed write throws nothing. The sink then gets no more rows, so that what it holds has no holes.
class Writer {
 public:
  /// With a descriptor that is not open, everything is discarded.
  explicit Writer(Descriptor file) : sink_(file_sink(std::move(file))) {}
  explicit Writer(std::shared_ptr<BlockSink> sink) : sink_(std::move(sink)) {}

  /// What is put in the catalog is written before the next rows, which may refer to it.
  void describe(const RunInfo& run) { pending_.run = run; }
  void describe(const Progress& progress) { pending_.progress = progress; }
  void warn(const Diagnostic& diagnostic) { pending_.diagnostics.insert_or_assign(diagnostic.name, diagnostic); }
  void define(NameId id, const Name& name);
  void define(ThreadId id, const Thread& thread) { with_room().threads[id] = thread; }
  void define(StreamId id, const StreamInfo& stream) { with_room().streams[id] = stream; }
  void define(QueueId id, const Queue& queue) { with_room().queues[id] = queue; }
  void write_catalog();

  /// Returns false if the rows could not be written.
  bool write_spans(const SpanBatch& batch);
  /// Those from `first` up to but not including `last`.
  void write_presents(StreamId stream, const Presents& presents, std::size_t first = 0, std::size_t last = SIZE_MAX);

  /// A table's rows are written once they fill a block, or on request.
  template <class Row>
  void add(const Row& row) {
    auto& rows = std::get<std::vector<Row>>(tables_);
    rows.push_back(row);
    std::size_t text_bytes = 0;
    auto count_text = [&text_bytes](const char*, const auto& field, ColumnOptions = {}) {
      if constexpr (requires { field.c_str(); }) text_bytes += field.size();
    };
    Row::columns(row, count_text);
    if (rows.size() == rows_a_block) write_table(&rows);
    if (text_bytes > 0 && (text_bytes_ += text_bytes) >= 1 << 20) write_tables();
  }
  void write_tables();

  /// Writes what is left and marks the capture whole. It tries even after a failure, since those blocks are small.
  void finish();

  /// The errno of the first write that failed, or 0.
  [[nodiscard]] int error() const { return error_; }

 private:
  static constexpr std::size_t rows_a_block = 8192;

  CatalogUpdate& with_room();
  bool write_pending_catalog();
  void write_table(StoredTables::AnyRows any);
  bool write_rows(BlockType type, std::uint32_t owner, const SpanBatch& rows);
  /// False if there is nothing to write, or nowhere to write it.
  bool begin_rows(std::size_t count);
  bool end_block(BlockType type);

  std::shared_ptr<BlockSink> sink_;
  int error_ = 0;
  CatalogUpdate pending_;
  ColumnPacker packer_;
  TableCodec codec_;
  StoredTables::Each<std::vector> tables_;
  std::size_t text_bytes_ = 0;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace frametap::store
