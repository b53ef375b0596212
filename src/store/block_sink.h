// Where a writer's blocks go. The writer does not know whether that is a file.
#pragma once

#include "base/file.h"
#include "store/catalog.h"
#include "store/tables.h"

namespace frametap::store {

class BlockSink {
 public:
  virtual ~BlockSink() = default;

  /// Takes a block with its header. Returns an errno, or 0.
  virtual int write(Bytes block) = 0;

  /// The sink sees these before they are made into a block. If it returns true, it has kept them and gets no block.
  virtual bool takes(const CatalogUpdate& /*update*/) { return false; }
  virtual bool takes(StoredTables::AnyRows /*rows*/) { return false; }
};

/// With a descriptor that is not open, it is null.
std::shared_ptr<BlockSink> file_sink(Descriptor file);

}  // namespace frametap::store
