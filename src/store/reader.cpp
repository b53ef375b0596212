#include "store/reader.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "store/catalog.h"
#include "store/columns.h"
#include "store/messages.h"
#include "store/tables.h"

namespace frametap::store {
namespace {

template <class T>
bool read_struct(const Descriptor& file, std::uint64_t offset, T& value) {
  return read_at(file, offset, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
}

class Reader final : public CaptureReader {
 public:
  Reader(Descriptor file, const std::string& path) : file_(std::move(file)) {
    capture_.path = path;
    check_header();
    scan();
    std::stable_sort(span_blocks_.begin(), span_blocks_.end(),
                     [](const SpanBlock& a, const SpanBlock& b) { return a.earliest_start < b.earliest_start; });
    for (FrameStream& stream : capture_.streams) {
      if (!std::ranges::is_sorted(stream.presents, {}, &Present::end))
        std::ranges::stable_sort(stream.presents, {}, &Present::end);
      stream.presents.shrink_to_fit();
    }
    add_display_times();
  }

  [[nodiscard]] const Capture& capture() const override { return capture_; }

  [[nodiscard]] BatchSource spans() const override {
    return [this, next = std::size_t{0}, unpacker = ColumnUnpacker(),
            payload = std::vector<std::uint8_t>()](SpanBatch& batch) mutable {
      if (next == span_blocks_.size()) return false;
      const std::uint64_t offset = span_blocks_[next++].offset;
      try {
        BlockType type{};
        if (read_block(offset, type, payload) != Outcome::good) throw Malformed{};
        unpacker.unpack(payload, capture_.names.size(), batch);
        if (index_of(batch.thread) >= capture_.threads.size()) throw Malformed{};
      } catch (const Malformed&) {
        refuse_block(offset);
      }
      return true;
    };
  }

  [[nodiscard]] ItemSource<GpuWork> gpu_work() const override { return items<GpuWork>(); }
  [[nodiscard]] ItemSource<StateSpan> thread_states() const override { return items<StateSpan>(); }
  [[nodiscard]] ItemSource<CounterSample> counters() const override { return items<CounterSample>(); }
  [[nodiscard]] ItemSource<Message> messages() const override { return items<Message>(); }

 private:
  enum class Outcome { good, cut, damaged };

  struct SpanBlock {
    std::int64_t earliest_start;
    std::uint64_t offset;
  };

  [[noreturn]] void refuse_block(std::uint64_t offset) const {
    fail("{} has a block at byte {} that frametap did not write, or it changed while it was read.", capture_.path,
         offset);
  }

  template <class T>
  [[nodiscard]] ItemSource<T> items() const {
    return [this, next = std::size_t{0}, payload = std::vector<std::uint8_t>(),
            scratch = TableScratch()](std::vector<T>& out) mutable {
      const auto blocks = table_blocks_.find(table_type<T>);
      if (blocks == table_blocks_.end() || next == blocks->second.size()) return false;
      const std::uint64_t offset = blocks->second[next++];
      try {
        BlockType type{};
        if (read_block(offset, type, payload) != Outcome::good) throw Malformed{};
        if constexpr (std::is_same_v<T, Message>) {
          unpack_messages(payload, capture_, out);
        } else {
          unpack_items(payload, capture_, scratch, out);
        }
      } catch (const Malformed&) {
        refuse_block(offset);
      }
      return true;
    };
  }

  void add_display_times() {
    for_each_item(items<Showing>(), [this](const Showing& showing) {
      FrameStream& stream = capture_.streams[showing.stream];
      const auto index = static_cast<std::size_t>(showing.frame - stream.first_frame);
      if (index >= stream.presents.size()) return;
      stream.shown.resize(stream.presents.size(), FrameStream::not_known);
      stream.shown[index] = showing.time;
    });
    for_each_item(items<IntervalChange>(), [this](const IntervalChange& item) {
      capture_.streams[item.stream].swap_intervals.push_back(item.change);
    });
    for (FrameStream& stream : capture_.streams) {
      std::stable_sort(stream.swap_intervals.begin(), stream.swap_intervals.end(),
                       [](const auto& a, const auto& b) { return a.from_frame < b.from_frame; });
    }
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

  Outcome read_block(std::uint64_t offset, BlockType& type, std::vector<std::uint8_t>& payload) const {
    BlockHeader header{};
    if (!read_struct(file_, offset, header)) return Outcome::cut;
    if (header.length > max_block_bytes) return Outcome::damaged;
    payload.resize(header.length);
    if (!read_at(file_, offset + sizeof header, payload)) return Outcome::cut;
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
        if (type == BlockType::presents) add_presents(payload);
        if (type > BlockType::end && type <= BlockType::messages) table_blocks_[type].push_back(offset);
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

  void add_presents(Bytes payload) {
    SpanBatch rows;
    unpacker_.unpack(payload, capture_.threads.size(), rows);
    if (index_of(rows.thread) >= capture_.streams.size()) throw Malformed{};
    std::vector<Present>& presents = capture_.streams[StreamId{index_of(rows.thread)}].presents;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      presents.push_back({ThreadId{index_of(rows.names[i])}, rows.starts[i], rows.starts[i] + rows.durations[i]});
    }
  }

  void stop_early(Outcome outcome, std::uint64_t offset) {
    const bool cut = outcome == Outcome::cut;
    capture_.is_whole = false;
    capture_.diagnostics.push_back(
        {cut ? "Capture cut short" : "Capture damaged", Diagnostic::Kind::loss, 1,
         fmt::format(
             "{} is {} after {}; the reports cover what comes before. {}", capture_.path, cut ? "cut short" : "damaged",
             counted(offset, "byte"),
             cut ? "Either frametap is still writing it or was killed, or the disk filled, or a copy did not finish."
                 : "If it is a copy, copy it again.")});
  }

  Descriptor file_;
  Capture capture_;
  std::vector<SpanBlock> span_blocks_;
  std::map<BlockType, std::vector<std::uint64_t>> table_blocks_;
  ColumnUnpacker unpacker_;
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
