// Keeps a writer's latest rows in a fixed amount of memory, and can save them as a whole capture at any time.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "model/capture.h"
#include "store/block_sink.h"

namespace frametap::store {

class BlockRing final : public BlockSink {
 public:
  explicit BlockRing(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  int write(Bytes block, Nanoseconds reaches) override;
  /// The frames keep their numbers, and the capture begins where the last dropped block ended. Returns an errno, or 0.
  [[nodiscard]] int save(Descriptor file) const;

 private:
  struct Block {
    std::vector<std::uint8_t> bytes;
    Nanoseconds reaches;
  };

  void drop_oldest();

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::deque<Block> blocks_;
  Capture catalog_;  ///< It is never dropped, since any later row may refer to it.
  std::map<StreamId, std::int64_t> dropped_frames_;
  Nanoseconds dropped_until_{};
};

}  // namespace frametap::store
