// Appends blocks to a .ftap file. Each is written at once, so the file is readable whenever its writer dies.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/file.h"
#include "store/catalog.h"
#include "store/columns.h"
#include "store/tables.h"

namespace frametap::store {

/// A failed write throws nothing. The file then takes no more rows, so that what it holds has no holes.
class Writer {
 public:
  /// With a descriptor that is not open, everything is discarded.
  explicit Writer(Descriptor file);

  /// What is put here is written before the next rows, which may refer to it.
  CatalogUpdate& catalog() { return pending_; }
  void write_catalog();
  /// The same as catalog(), for entries of which there may be more than a block holds.
  CatalogUpdate& room_in_catalog();

  /// All return whether the rows are in the file.
  bool write_spans(const SpanBatch& batch);
  bool write_presents(StreamId stream, std::span<const Present> presents);
  template <class T>
  bool write_table(std::span<const T> items) {
    if (!begin_rows(items.size())) return error_ == 0;
    pack_items(items, bytes_);
    return end_block(table_type<T>);
  }

  /// They are written once they fill a block, or on request.
  void add_message(const Message& message);
  void write_messages();

  /// Writes the last of the catalog and marks the file whole. It tries even after a failure, since these are small.
  void finish();

  /// The errno of the first write that failed, or 0.
  [[nodiscard]] int error() const { return error_; }

 private:
  bool write_pending_catalog();
  bool write_rows(BlockType type, std::uint32_t owner, const SpanBatch& rows);
  /// False if there is nothing to write, or nowhere to write it.
  bool begin_rows(std::size_t count);
  void begin_block();
  bool end_block(BlockType type);
  bool write_bytes();

  Descriptor file_;
  std::uint64_t size_ = 0;
  int error_ = 0;
  CatalogUpdate pending_;
  ColumnPacker packer_;
  std::vector<std::uint8_t> bytes_;
  std::vector<std::uint8_t> messages_;
};

}  // namespace frametap::store
