#include "store/writer.h"

#include <unistd.h>
#include "store/messages.h"

namespace frametap::store {

Writer::Writer(Descriptor file) : file_(std::move(file)) {
  append_struct(bytes_, FileHeader{magic, format_version, 0});
  write_bytes();
}

bool Writer::write_bytes() {
  const int error = file_.is_open() ? write_all(file_, bytes_) : 0;
  if (error == 0) {
    size_ += bytes_.size();
    return true;
  }
  if (error_ == 0) error_ = error;
  // Take the half-written block back, to leave its room to the closing ones.
  const auto end = static_cast<off_t>(size_);
  if (ftruncate(file_.get(), end) == 0) lseek(file_.get(), end, SEEK_SET);
  return false;
}

void Writer::begin_block() { bytes_.assign(sizeof(BlockHeader), 0); }

bool Writer::end_block(BlockType type) {
  const Bytes payload = Bytes(bytes_).subspan(sizeof(BlockHeader));
  const BlockHeader header{type, static_cast<std::uint32_t>(payload.size()), checksum(type, payload)};
  std::memcpy(bytes_.data(), &header, sizeof header);
  return write_bytes();
}

bool Writer::write_pending_catalog() {
  const std::string json = encode(pending_);
  if (json.empty()) return true;
  begin_block();
  bytes_.insert(bytes_.end(), json.begin(), json.end());
  if (!end_block(BlockType::catalog)) return false;
  pending_ = {};
  return true;
}

void Writer::write_catalog() {
  if (error_ == 0 && write_pending_catalog()) return;
  // No rows will refer to these, and they must not pile up.
  pending_.names.clear();
  pending_.threads.clear();
  pending_.streams.clear();
}

CatalogUpdate& Writer::room_in_catalog() {
  // So many, at their longest and with every byte escaped, still fit in one block.
  if (pending_.names.size() + pending_.threads.size() + pending_.streams.size() + pending_.devices.size() >= 128)
    write_catalog();
  return pending_;
}

bool Writer::begin_rows(std::size_t count) {
  write_catalog();
  begin_block();
  return error_ == 0 && file_.is_open() && count > 0;
}

bool Writer::write_rows(BlockType type, std::uint32_t owner, const SpanBatch& rows) {
  if (!begin_rows(rows.size())) return error_ == 0;
  packer_.pack(owner, rows, bytes_);
  return end_block(type);
}

bool Writer::write_spans(const SpanBatch& batch) { return write_rows(BlockType::spans, index_of(batch.thread), batch); }

bool Writer::write_presents(StreamId stream, std::span<const Present> presents) {
  // The same columns as for spans, with the thread in place of the name.
  SpanBatch rows;
  for (const Present& present : presents) {
    rows.add(NameId{index_of(present.thread)}, present.start, present.end - present.start);
  }
  return write_rows(BlockType::presents, index_of(stream), rows);
}

void Writer::add_message(const Message& message) {
  append_message(message, messages_);
  if (messages_.size() >= message_bytes_a_block) write_messages();
}

void Writer::write_messages() {
  if (begin_rows(messages_.size())) {
    pack_messages(messages_, bytes_);
    end_block(BlockType::messages);
  }
  messages_.clear();
}

void Writer::finish() {
  write_messages();
  if (size_ == 0 || !write_pending_catalog()) return;
  begin_block();
  end_block(BlockType::end);
}

}  // namespace frametap::store
