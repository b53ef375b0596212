// Where a writer's blocks go. The writer does not know whether that is a file.
#pragma once

#include "base/file.h"
#include "base/time.h"

namespace frametap::store {

class BlockSink {
 public:
  virtual ~BlockSink() = default;

  /// Takes a block with its header. `reaches` is the time of its last row, if it has rows. Returns an errno, or 0.
  virtual int write(Bytes block, Nanoseconds reaches) = 0;
};

}  // namespace frametap::store
