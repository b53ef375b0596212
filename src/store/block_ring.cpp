#include "store/block_ring.h"

#include "store/writer.h"

namespace frametap::store {

int BlockRing::write(Bytes block, Nanoseconds reaches) {
  Bytes payload = block;
  const BlockType type = take_struct<BlockHeader>(payload).type;
  if (type == BlockType::catalog) apply_catalog(payload, catalog_);
  if (type == BlockType::catalog || type == BlockType::end) return 0;
  blocks_.push_back({{block.begin(), block.end()}, reaches});
  for (bytes_ += block.size(); bytes_ > most_bytes_;) drop_oldest();
  return 0;
}

void BlockRing::drop_oldest() {
  Bytes oldest = blocks_.front().bytes;
  bytes_ -= oldest.size();
  dropped_until_ = std::max(dropped_until_, blocks_.front().reaches);
  if (take_struct<BlockHeader>(oldest).type == BlockType::presents) {
    const auto rows = take_struct<RowsHeader>(oldest);
    dropped_frames_[StreamId{rows.owner}] += rows.count;
  }
  blocks_.pop_front();
}

int BlockRing::save(Descriptor file) const {
  Writer writer(std::move(file));
  writer.restate(catalog_);
  writer.describe(catalog_.progress.between(dropped_until_, Nanoseconds::max()));
  for (const StreamId id : catalog_.streams.ids()) {
    StreamInfo stream = catalog_.streams[id];
    if (dropped_frames_.contains(id)) stream.first_frame += dropped_frames_.at(id);
    writer.define(id, stream);
  }
  for (const Block& block : blocks_) writer.copy_block(block.bytes);
  writer.finish();
  return writer.error();
}

}  // namespace frametap::store
