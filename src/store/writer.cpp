#include "store/writer.h"

#include <unistd.h>

namespace frametap::store {
namespace {

class FileSink final : public BlockSink {
 public:
  explicit FileSink(Descriptor file) : file_(std::move(file)) {
    std::vector<std::uint8_t> header;
    append_struct(header, FileHeader{magic, format_version, 0});
    header_error_ = append(header);
  }

  int write(Bytes block) override { return header_error_ != 0 ? header_error_ : append(block); }

 private:
  int append(Bytes bytes) {
    const int error = write_all(file_, bytes);
    if (error == 0) size_ += std::ssize(bytes);
    // Take a half-written block back, to leave its room to the closing ones.
    if (error != 0 && ftruncate(file_.get(), size_) == 0) lseek(file_.get(), size_, SEEK_SET);
    return error;
  }

  Descriptor file_;
  off_t size_ = 0;
  int header_error_;
};

}  // namespace

std::shared_ptr<BlockSink> file_sink(Descriptor file) {
  return file.is_open() ? std::make_shared<FileSink>(std::move(file)) : nullptr;
}

bool Writer::end_block(BlockType type) {
  const Bytes payload = Bytes(bytes_).subspan(sizeof(BlockHeader));
  const BlockHeader header{type, static_cast<std::uint32_t>(payload.size()), checksum(type, payload)};
  std::memcpy(bytes_.data(), &header, sizeof header);
  const int error = sink_ ? sink_->write(bytes_) : 0;
  if (error_ == 0) error_ = error;
  return error == 0;
}

bool Writer::write_pending_catalog() {
  if (sink_ && sink_->takes(pending_)) pending_ = {};
  const std::string json = encode(pending_);
  bytes_.assign(sizeof(BlockHeader), 0);
  if (json.empty()) return true;
  bytes_.insert(bytes_.end(), json.begin(), json.end());
  if (!end_block(BlockType::catalog)) return false;
  bytes_.resize(sizeof(BlockHeader));
  pending_ = {};
  return true;
}

void Writer::write_catalog() {
  if (error_ == 0 && write_pending_catalog()) return;
  // No rows will refer to these, and they must not pile up.
  pending_.names.clear();
  pending_.threads.clear();
  pending_.streams.clear();
  pending_.queues.clear();
}

CatalogUpdate& Writer::with_room() {
  // So many, at their longest and with every byte escaped, still fit in one block.
  if (pending_.names.size() + pending_.threads.size() + pending_.streams.size() + pending_.queues.size() >= 128)
    write_catalog();
  return pending_;
}

void Writer::define(NameId id, const Name& name) {
  with_room().names[id] = name;
  // A kernel's name may be longer than a block has room for many of.
  if (name.text.size() + name.source.size() > 4096) write_catalog();
}

bool Writer::begin_rows(std::size_t count) {
  write_catalog();
  return error_ == 0 && sink_ && count > 0;
}

bool Writer::write_rows(BlockType type, std::uint32_t owner, const SpanBatch& rows) {
  if (!begin_rows(rows.size())) return error_ == 0;
  packer_.pack(owner, rows, bytes_);
  return end_block(type);
}

bool Writer::write_spans(const SpanBatch& batch) { return write_rows(BlockType::spans, index_of(batch.thread), batch); }

void Writer::write_presents(StreamId stream, const Presents& presents, std::size_t first, std::size_t last) {
  for (last = std::min(last, presents.size()); first < last;) {
    // The same columns as for spans, with the thread in place of the name.
    SpanBatch rows;
    for (; first < last && rows.size() < max_rows; ++first) {
      const auto [thread, start, end] = presents[first];
      rows.add(NameId{index_of(thread)}, start, end - start);
    }
    write_rows(BlockType::presents, index_of(stream), rows);
  }
}

void Writer::write_table(StoredTables::AnyRows any) {
  const auto write = [&]<class Row>(std::vector<Row>* rows) {
    if (!rows->empty() && begin_rows(rows->size()) && !sink_->takes(any)) {
      codec_.pack(any, bytes_);
      end_block(BlockType{Row::table.block_type});
    }
    rows->clear();
  };
  std::visit(write, any);
}

void Writer::write_tables() {
  std::apply([this](auto&... tables) { (write_table(&tables), ...); }, tables_);
  text_bytes_ = 0;
}

void Writer::finish() {
  write_tables();
  if (write_pending_catalog()) end_block(BlockType::end);
}

}  // namespace frametap::store
