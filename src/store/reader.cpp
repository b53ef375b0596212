#include "store/reader.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "model/diagnostics.h"
#include "store/catalog.h"
#include "store/messages.h"
#include "store/span_codec.h"
#include "store/tables.h"

namespace frametap::store {
namespace {

template <class T>
bool read_struct(const Descriptor& file, std::uint64_t offset, T& value) {
  return read_at(file, offset, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
}

template <class... Row>
using Unpacked = std::vector<std::vector<Row...>>;

class Reader final : public CaptureReader {
 public:
  Reader(Descriptor file, const std::string& path) : file_(std::move(file)) {
    capture_.path = path;
    check_header();
    // A small file has many small blocks, and a fleet has many such files.
    constexpr off_t small = 1 << 20;
    if (const off_t size = lseek(file_.get(), 0, SEEK_END); size > 0 && size <= small) {
      whole_.resize(static_cast<std::size_t>(size));
      if (!read_at(file_, 0, whole_)) whole_.clear();
    }
    scan();
    hide_secrets(capture_.run);
    std::stable_sort(span_blocks_.begin(), span_blocks_.end(),
                     [](const SpanBlock& a, const SpanBlock& b) { return a.earliest_start < b.earliest_start; });
    read_presents();
    add_display_times(capture_, [this](std::size_t block, auto& rows) { return read_table(block, rows); });
    if (auto& frame = capture_.run.unfinished_frame; frame && index_of(frame->stream) >= capture_.streams.size())
      frame.reset();
  }

  [[nodiscard]] const Capture& capture() const override { return capture_; }

  [[nodiscard]] BatchSource spans() const override {
    return [this, next = std::size_t{0}, unpacker = ColumnUnpacker(),
            buffer = std::vector<std::uint8_t>()](SpanBatch& batch) mutable {
      if (next == span_blocks_.size()) return false;
      read_again(span_blocks_[next++].offset, buffer, [&](Bytes payload) {
        unpacker.unpack(payload, capture_.names.size(), batch);
        if (index_of(batch.thread) >= capture_.threads.size()) throw Malformed{};
      });
      return true;
    };
  }

  bool read_rows(std::size_t block, AllTables::AnyRows rows) const override {
    return std::visit([&](auto* its) { return read_table(block, *its); }, rows);
  }

 private:
  enum class Outcome { good, cut, damaged };

  struct SpanBlock {
    std::int64_t earliest_start;
    std::uint64_t offset;
  };

  /// For a block that the scan found to be whole.
  void read_again(std::uint64_t offset, std::vector<std::uint8_t>& payload,
                  const std::function<void(Bytes)>& unpack) const {
    try {
      if (BlockType type{}; read_block(offset, type, payload) != Outcome::good) throw Malformed{};
      unpack(payload);
    } catch (const Malformed&) {
      fail("{} has a block at byte {} that frametap did not write, or it changed while it was read.", capture_.path,
           offset);
    }
  }

  template <class Row>
  bool read_table(std::size_t block, std::vector<Row>& rows) const {
    const auto offsets = table_blocks_.find(BlockType{Row::table.block_type});
    if (offsets == table_blocks_.end() || block >= offsets->second.size()) return false;
    auto& known = std::get<Unpacked<Row>>(unpacked_);
    if (block < known.size()) return rows = known[block], true;
    read_again(offsets->second[block], payload_,
               [&](Bytes payload) { codec_.unpack(payload, counts_of(capture_), &rows); });
    // The analysis passes over most tables several times. Texts are left out, since their size is not known.
    constexpr std::size_t most_unpacked_bytes = 4 << 20;
    if (std::is_trivially_copyable_v<Row> && !whole_.empty() && block == known.size() &&
        (unpacked_bytes_ += rows.size() * sizeof(Row)) <= most_unpacked_bytes)
      known.push_back(rows);
    return true;
  }

  void check_header() const {
    FileHeader header{};
    if (!read_struct(file_, 0, header)) fail("{} is cut off inside its header, so it holds nothing.", capture_.path);
    if (header.version != format_version) {
      fail(
          "{} has format version {}, and this frametap reads version {}. Open it with the frametap that wrote it, or a "
          "newer one.",
          capture_.path, header.version, format_version);
    }
  }

  bool read_bytes(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
    if (whole_.empty()) return read_at(file_, offset, bytes);
    if (offset + bytes.size() > whole_.size()) return false;
    return std::copy_n(whole_.data() + offset, bytes.size(), bytes.data()), true;
  }

  Outcome read_block(std::uint64_t offset, BlockType& type, std::vector<std::uint8_t>& payload) const {
    BlockHeader header{};
    if (!read_bytes(offset, {reinterpret_cast<std::uint8_t*>(&header), sizeof header})) return Outcome::cut;
    if (header.length > max_block_bytes) return Outcome::damaged;
    payload.resize(header.length);
    if (!read_bytes(offset + sizeof header, payload)) return Outcome::cut;
    type = header.type;
    return checksum(type, payload) == header.checksum ? Outcome::good : Outcome::damaged;
  }

  /// Checks every block before any report starts, so that all reports end at the same place.
  void scan() {
    std::vector<std::uint8_t> payload;
    for (std::uint64_t offset = sizeof(FileHeader);; offset += sizeof(BlockHeader) + payload.size()) {
      BlockType type{};
      const Outcome outcome = read_block(offset, type, payload);
      if (outcome != Outcome::good) return stop_early(outcome, offset);
      if (type == BlockType::end) return;
      try {
        if (type == BlockType::catalog) apply_catalog(payload, capture_);
        if (type == BlockType::spans) add_span_block(payload, offset);
        if (type == BlockType::presents) add_present_block(payload, offset);
        if (type > BlockType::end) table_blocks_[type].push_back(offset);
      } catch (const Malformed&) {
        return stop_early(Outcome::damaged, offset);
      }
    }
  }

  void add_span_block(Bytes payload, std::uint64_t offset) {
    const auto header = take_struct<RowsHeader>(payload);
    if (header.owner >= capture_.threads.size()) throw Malformed{};
    span_blocks_.push_back({header.earliest_start, offset});
  }

  void add_present_block(Bytes payload, std::uint64_t offset) {
    SpanBatch rows;
    unpacker_.unpack(payload, capture_.threads.size(), rows);
    if (index_of(rows.thread) >= capture_.streams.size()) throw Malformed{};
    present_counts_[StreamId{index_of(rows.thread)}] += rows.size();
    table_blocks_[BlockType::presents].push_back(offset);
  }

  /// After the scan has counted them, since a list that grew would take twice the memory.
  void read_presents() {
    for (const auto& [id, count] : present_counts_) capture_.streams[id].presents.reserve(count);
    SpanBatch rows;
    for (const std::uint64_t offset : table_blocks_[BlockType::presents]) {
      read_again(offset, payload_, [&](Bytes payload) { unpacker_.unpack(payload, capture_.threads.size(), rows); });
      Presents& presents = capture_.streams[StreamId{index_of(rows.thread)}].presents;
      for (std::size_t i = 0; i < rows.size(); ++i)
        presents.push_back({ThreadId{index_of(rows.names[i])}, rows.starts[i], rows.starts[i] + rows.durations[i]});
    }
    for (FrameStream& stream : capture_.streams) stream.presents.sort_by_end();
  }

  void stop_early(Outcome outcome, std::uint64_t offset) {
    const bool cut = outcome == Outcome::cut;
    capture_.is_whole = false;
    capture_.diagnostics.emplace_back(
        cut ? diagnostics::capture_cut_short : diagnostics::capture_damaged, 1,
        fmt::format(
            "{} is {} after {}; the reports cover what comes before. {}", capture_.path, cut ? "cut short" : "damaged",
            counted(offset, "byte"),
            cut ? "Either frametap is still writing it or was killed, or the disk filled, or a copy did not finish."
                : "If it is a copy, copy it again."));
  }

  Descriptor file_;
  std::vector<std::uint8_t> whole_;                ///< Of a small file.
  mutable StoredTables::Each<Unpacked> unpacked_;  ///< By table, the first blocks of a small file.
  mutable std::size_t unpacked_bytes_ = 0;
  Capture capture_;
  std::vector<SpanBlock> span_blocks_;
  std::map<BlockType, std::vector<std::uint64_t>> table_blocks_;
  std::map<StreamId, std::size_t> present_counts_;
  ColumnUnpacker unpacker_;  ///< For presents.
  mutable TableCodec codec_;
  mutable std::vector<std::uint8_t> payload_;
};

}  // namespace

bool recognises(Bytes start) {
  const std::size_t length = std::min(start.size(), magic.size());
  return std::equal(magic.begin(), magic.begin() + length, start.begin());
}

std::unique_ptr<CaptureReader> open(Descriptor file, const std::string& path) {
  return std::make_unique<Reader>(std::move(file), path);
}

}  // namespace frametap::store
