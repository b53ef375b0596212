// Reads what a ring of blocks held at one moment as a capture. The ring has dropped threads and stack nodes, so those
// that are left get new ids.
#pragma once

#include "store/block_sink.h"
#include "store/span_codec.h"

namespace frametap::store {

using SharedBlock = std::shared_ptr<const std::vector<std::uint8_t>>;

/// Stands for a thread that a row names long after it has ended.
inline Thread forgotten_thread() { return {.name = "(ended thread)", .is_silent = true}; }

class Snapshot final : public CaptureReader {
 public:
  struct Contents {
    Capture capture;  ///< Without threads or presents.
    std::vector<std::pair<ThreadId, Thread>> threads;
    std::size_t threads_ever = 0;
    std::size_t dropped_nodes = 0;
    std::vector<SharedBlock> blocks;
    StoredTables::Each<std::vector> rows;  ///< They come before those of the blocks.
  };

  explicit Snapshot(Contents contents);

  [[nodiscard]] const Capture& capture() const override { return held_.capture; }
  [[nodiscard]] BatchSource spans() const override;
  bool read_rows(std::size_t block, AllTables::AnyRows rows) const override;

  /// For the names of code, and what else is found out later.
  template <class Row>
  void add(const Row& row) {
    std::get<std::vector<Row>>(held_.rows).push_back(row);
  }
  void warn(const Diagnostic& diagnostic) { held_.capture.diagnostics.push_back(diagnostic); }

 private:
  template <class Row>
  bool read_table(std::size_t block, std::vector<Row>& rows) const;
  [[nodiscard]] ThreadId renumbered(ThreadId id) const;

  Contents held_;
  std::map<BlockType, std::vector<Bytes>> payloads_;
  mutable TableCodec codec_;
};

}  // namespace frametap::store
