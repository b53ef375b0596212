#include "store/snapshot.h"

namespace frametap::store {

Snapshot::Snapshot(Contents contents) : held_(std::move(contents)) {
  Capture& capture = held_.capture;
  std::ranges::sort(held_.threads, {}, [](const auto& each) { return each.first; });
  for (auto& [id, thread] : held_.threads) capture.threads.add(std::move(thread));
  for (const SharedBlock& block : held_.blocks) {
    Bytes payload = *block;
    const BlockType type = take_struct<BlockHeader>(payload).type;
    payloads_[type].push_back(payload);
  }
  std::ranges::stable_sort(payloads_[BlockType::spans], {},
                           [](Bytes payload) { return take_struct<RowsHeader>(payload).earliest_start; });
  SpanBatch rows;
  ColumnUnpacker unpacker;
  for (const Bytes payload : payloads_[BlockType::presents]) {
    unpacker.unpack(payload, held_.threads_ever, rows);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const Present present{renumbered(ThreadId{index_of(rows.names[at])}), rows.starts[at],
                            rows.starts[at] + rows.durations[at]};
      if (index_of(present.thread) == capture.threads.size()) capture.threads.add(forgotten_thread());
      capture.streams[StreamId{index_of(rows.thread)}].presents.push_back(present);
    }
  }
  for (FrameStream& stream : capture.streams) stream.presents.sort_by_end();
  add_display_times(capture, [this](std::size_t block, auto& its) { return read_table(block, its); });
}

/// The ring keeps every thread that a span or a row names. One that has only presented may be gone, and is then last.
ThreadId Snapshot::renumbered(ThreadId id) const {
  const auto found = std::ranges::lower_bound(held_.threads, id, {}, [](const auto& each) { return each.first; });
  const bool is_kept = found != held_.threads.end() && found->first == id;
  return ThreadId{static_cast<std::uint32_t>((is_kept ? found : held_.threads.end()) - held_.threads.begin())};
}

BatchSource Snapshot::spans() const {
  return [this, &all = payloads_.at(BlockType::spans), next = std::size_t{0},
          unpacker = ColumnUnpacker()](SpanBatch& batch) mutable {
    if (next == all.size()) return false;
    unpacker.unpack(all[next++], held_.capture.names.size(), batch);
    batch.thread = renumbered(batch.thread);
    return true;
  };
}

template <class Row>
bool Snapshot::read_table(std::size_t block, std::vector<Row>& rows) const {
  const auto& first = std::get<std::vector<Row>>(held_.rows);
  if (!first.empty() && block-- == 0) {
    rows = first;
  } else {
    const auto all = payloads_.find(BlockType{Row::table.block_type});
    if (all == payloads_.end() || block >= all->second.size()) return false;
    IdCounts counts = counts_of(held_.capture);
    counts.threads = held_.threads_ever;
    codec_.unpack(all->second[block], counts, &rows);
  }
  for (Row& row : rows) {
    for_each_id<ThreadId>(row, [this](ThreadId& id) { id = renumbered(id); });
    for_each_id<StackId>(row, [dropped = static_cast<std::uint32_t>(held_.dropped_nodes)](StackId& id) {
      id = id == no_stack || index_of(id) < dropped ? no_stack : StackId{index_of(id) - dropped};
    });
  }
  return true;
}

bool Snapshot::read_rows(std::size_t block, AllTables::AnyRows rows) const {
  return std::visit([&](auto* its) { return read_table(block, *its); }, rows);
}

}  // namespace frametap::store
