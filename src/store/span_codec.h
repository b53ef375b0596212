// Packs a batch of spans into bytes and back: four columns, each split into byte planes, compressed together.
// Most values are small, so the high planes vanish and the low ones keep the regularity that interleaving would hide.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/spans.h"
#include "store/layout.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace frametap::store {

class ColumnPacker {
 public:
  ColumnPacker();

  /// Appends a RowsHeader and the columns. `rows` holds between 1 and max_rows.
  void pack(std::uint32_t owner, const SpanBatch& rows, std::vector<std::uint8_t>& out);

 private:
  enum class Content { regular, noise };

  template <class Value>
  std::uint8_t add_planes(std::size_t count, Value value);
  void compress(Bytes planes, Content content, std::vector<std::uint8_t>& out);

  std::shared_ptr<ZSTD_CCtx_s> zstd_;
  bool can_skip_search_ = false;
  RawVector<std::uint64_t> gaps_;
  RawVector<std::uint32_t> halves_;
  RawVector<std::uint8_t> planes_;
  RawVector<std::uint8_t> packed_;
};

class ColumnUnpacker {
 public:
  ColumnUnpacker();

  /// Throws Malformed, also if a name is not below `name_count`.
  void unpack(Bytes payload, std::size_t name_count, SpanBatch& rows);

 private:
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
  RawVector<std::uint8_t> planes_;
};

}  // namespace frametap::store
