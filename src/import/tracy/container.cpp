#include "import/tracy/container.h"

#include <lz4.h>
#include <sys/stat.h>
#include <zstd.h>

#include <array>

namespace frametap::tracy {
namespace {

using Magic = std::array<std::uint8_t, 4>;
constexpr Magic old_lz4{'t', 'l', 'Z', 4}, old_zstd{'t', 'Z', 's', 't'}, with_streams{'t', 'r', 0xFD, 'P'};

constexpr std::size_t block_bytes = 65536;
constexpr std::size_t most_packed_bytes = block_bytes + 1024;
constexpr std::size_t blocks_a_piece = 8;
constexpr std::size_t most_pieces_ahead = 4;

/// A block may refer to those before it in its stream.
class BlockStream {
 public:
  /// Returns the unpacked size. Throws Damaged.
  std::size_t unpack(Bytes packed, bool is_zstd, std::uint8_t* out) {
    if (is_zstd) {
      if (!zstd_) zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
      ZSTD_inBuffer from{packed.data(), packed.size(), 0};
      ZSTD_outBuffer to{out, block_bytes, 0};
      if (!zstd_ || ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &to, &from)) != 0 || from.pos != from.size)
        throw Damaged{};
      return to.pos;
    }
    const int size = LZ4_decompress_safe_usingDict(reinterpret_cast<const char*>(packed.data()),
                                                   reinterpret_cast<char*>(out), static_cast<int>(packed.size()),
                                                   block_bytes, previous_.data(), static_cast<int>(previous_.size()));
    if (size < 0) throw Damaged{};
    previous_.assign(reinterpret_cast<const char*>(out), static_cast<std::size_t>(size));
    return previous_.size();
  }

 private:
  std::shared_ptr<ZSTD_DCtx> zstd_;
  std::string previous_;
};

std::optional<std::uint32_t> size_at(const Descriptor& file, std::uint64_t offset) {
  std::uint8_t bytes[4];
  return read_at(file, offset, bytes) ? std::optional(load<std::uint32_t>(bytes)) : std::nullopt;
}

}  // namespace

bool recognises(Bytes start) {
  const auto is = [&](const Magic& magic) { return start.size() >= 4 && std::ranges::equal(start.first(4), magic); };
  return is(old_lz4) || is(old_zstd) || is(with_streams);
}

Input::Input(Descriptor file) : file_(std::move(file)) {
  std::array<std::uint8_t, 6> head{};
  if (!read_at(file_, 0, head)) throw Cut{};
  is_zstd_ = std::ranges::equal(Bytes(head).first(4), old_zstd);
  if (std::ranges::equal(Bytes(head).first(4), with_streams)) {
    if (head[4] > 1 || head[5] == 0) throw Damaged{};
    is_zstd_ = head[4] == 1;
    stream_count_ = head[5];
    first_block_ = head.size();
  }
  unpacker_ = std::thread(&Input::unpack_all, this);
}

Input::~Input() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  unpacker_.join();
}

/// Gives an empty piece back. False if no more are wanted.
bool Input::hand_over(Piece& piece) {
  std::unique_lock lock(mutex_);
  ready_.push_back(std::exchange(piece, {}));
  changed_.notify_all();
  changed_.wait(lock, [this] { return is_closing_ || ready_.size() < most_pieces_ahead; });
  if (!spare_.empty()) piece = std::move(spare_.back()), spare_.pop_back();
  piece.resize(0);
  return !is_closing_;
}

void Input::unpack_all() {
  std::vector<BlockStream> streams(stream_count_);
  std::vector<std::uint8_t> packed;
  Piece piece;
  std::size_t filled = 0;
  State last = State::ended;
  try {
    std::uint64_t offset = first_block_;
    for (std::size_t block = 0; const std::optional<std::uint32_t> size = size_at(file_, offset); ++block) {
      if (*size > most_packed_bytes) throw Damaged{};
      packed.resize(*size);
      if (!read_at(file_, offset + 4, packed)) break;
      offset += 4 + *size;
      piece.resize(blocks_a_piece * block_bytes);
      filled += streams[block % streams.size()].unpack(packed, is_zstd_, piece.data() + filled);
      if (filled + block_bytes <= piece.size()) continue;
      piece.resize(std::exchange(filled, 0));
      if (!hand_over(piece)) return;
    }
  } catch (...) {
    last = State::damaged;
  }
  piece.resize(filled);
  const std::lock_guard lock(mutex_);
  ready_.push_back(std::move(piece));
  state_ = last;
  changed_.notify_all();
}

void Input::next_piece() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !ready_.empty() || state_ != State::reading; });
  if (ready_.empty() && state_ == State::damaged) throw Damaged{};
  if (ready_.empty()) throw Cut{};
  spare_.push_back(std::exchange(piece_, std::move(ready_.front())));
  ready_.pop_front();
  changed_.notify_all();
  at_ = piece_.data();
  end_ = at_ + piece_.size();
}

void Input::copy(std::uint8_t* to, std::uint64_t size) {
  while (size > 0) {
    while (at_ == end_) next_piece();
    const std::size_t part = std::min<std::uint64_t>(size, static_cast<std::size_t>(end_ - at_));
    if (to != nullptr) to = std::copy_n(at_, part, to);
    at_ += part;
    size -= part;
  }
}

const std::uint8_t* Input::take_across(std::size_t size) { return copy(joined_, size), joined_; }

std::string Input::text(std::uint64_t length) {
  std::string kept(std::min<std::uint64_t>(length, Message::longest), '\0');
  copy(reinterpret_cast<std::uint8_t*>(kept.data()), kept.size());
  skip(length - kept.size());
  return kept;
}

void Input::skip_list(std::uint64_t item_size) {
  const std::uint64_t items = count();
  if (items > UINT64_MAX / item_size) throw Damaged{};
  skip(items * item_size);
}

bool Input::has_whole_blocks() const {
  struct stat status {};
  std::uint64_t offset = first_block_;
  while (const std::optional<std::uint32_t> size = size_at(file_, offset))
    offset += std::uint64_t{4} + std::max(*size, 1U);
  return fstat(file_.get(), &status) == 0 && offset == static_cast<std::uint64_t>(status.st_size);
}

Output::Output(std::FILE* file) : file_(file), packer_(ZSTD_createCCtx(), ZSTD_freeCCtx), packed_(most_packed_bytes) {
  if (!packer_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(packer_.get(), ZSTD_c_compressionLevel, 1);
  const std::uint8_t one_zstd_stream[] = {1, 1};
  std::fwrite(with_streams.data(), 1, with_streams.size(), file_);
  std::fwrite(one_zstd_stream, 1, sizeof one_zstd_stream, file_);
}

void Output::write_bytes(const void* bytes, std::size_t size) {
  for (Bytes rest(static_cast<const std::uint8_t*>(bytes), size); !rest.empty();) {
    if (block_.size() == block_bytes) write_block();
    const Bytes part = rest.first(std::min(rest.size(), block_bytes - block_.size()));
    block_.insert(block_.end(), part.begin(), part.end());
    rest = rest.subspan(part.size());
  }
}

void Output::write_zeros(std::size_t size) { write_bytes(std::string(size, '\0').data(), size); }

void Output::write_block() {
  ZSTD_inBuffer from{block_.data(), block_.size(), 0};
  ZSTD_outBuffer to{packed_.data(), packed_.size(), 0};
  if (ZSTD_compressStream2(packer_.get(), &to, &from, ZSTD_e_flush) != 0) throw std::bad_alloc();
  const auto size = static_cast<std::uint32_t>(to.pos);
  std::fwrite(&size, sizeof size, 1, file_);
  std::fwrite(packed_.data(), 1, size, file_);
  block_.clear();
}

}  // namespace frametap::tracy
