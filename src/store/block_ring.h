// Keeps a writer's latest rows in a fixed amount of memory, with what they refer to.
#pragma once

#include <deque>
#include <unordered_map>

#include "store/snapshot.h"

namespace frametap::store {

class BlockRing final : public BlockSink {
 public:
  /// `is_alive` says whether rows may still come for a thread that has had none for long.
  BlockRing(std::size_t most_bytes, std::function<bool(const Thread&)> is_alive)
      : most_bytes_(most_bytes), is_alive_(std::move(is_alive)) {}

  int write(Bytes block) override;
  bool takes(const CatalogUpdate& update) override;
  bool takes(StoredTables::AnyRows any) override;

  /// No row that has been written so far began after `now`. Drops those that surely began before `keep_from`.
  void advance(Nanoseconds now, Nanoseconds keep_from);
  /// It has every row that began since.
  [[nodiscard]] Nanoseconds complete_from() const { return complete_from_; }
  /// Rows before this were still wanted when they had to make room.
  [[nodiscard]] Nanoseconds pushed_out_until() const { return pushed_out_until_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t thread_count() const { return threads_.size(); }

  /// It shares the blocks, so it is quick to make, and another thread may read it while the ring goes on.
  [[nodiscard]] Snapshot::Contents contents() const;

 private:
  struct Block {
    SharedBlock bytes;
    std::size_t cost;    ///< With the threads and stack nodes that came since the block before.
    std::size_t nodes;   ///< How many had come by then.
    Nanoseconds before;  ///< Its rows began before this.
  };
  struct KeptThread {
    Thread thread = forgotten_thread();
    Nanoseconds last_used{};
  };

  KeptThread& use(ThreadId id);
  void drop_oldest();
  void keep_levels(Bytes payload);
  void forget_threads();

  std::size_t most_bytes_;
  std::function<bool(const Thread&)> is_alive_;
  std::size_t bytes_ = 0, next_cost_ = 0;
  std::deque<Block> blocks_;
  Nanoseconds now_{}, complete_from_{}, pushed_out_until_{};

  Capture catalog_;  ///< Without its threads. The collector limits the names.
  std::unordered_map<ThreadId, KeptThread> threads_;
  std::size_t threads_ever_ = 0, most_threads_ = 4096;
  std::map<StreamId, std::int64_t> dropped_frames_;
  std::map<std::pair<ProcessId, NameId>, CounterSample>
      levels_;  ///< Of memory and of counters, as the dropped blocks left them.
  std::deque<StackNode> nodes_;
  std::size_t dropped_nodes_ = 0;
  StoredTables::Each<std::vector> lasting_;  ///< The rows that any later one may depend on.
  TableCodec codec_;
};

}  // namespace frametap::store
