// The outside of a .tracy file: blocks of 64 KiB, packed by LZ4 or zstd in streams that take turns.
#pragma once

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/file.h"
#include "base/raw_vector.h"
#include "import/tracy/terms.h"

struct ZSTD_CCtx_s;

namespace frametap::tracy {

bool recognises(Bytes start);

/// Thrown when the data ends too soon.
struct Cut {};

/// The unpacked bytes, in order. Another thread unpacks ahead. Reading throws Cut or Damaged.
class Input {
 public:
  explicit Input(Descriptor file);
  ~Input();
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// Valid until the next call. `size` is at most 64.
  [[gnu::always_inline]] const std::uint8_t* take(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - at_)) [[unlikely]] {
      return take_across(size);
    }
    return std::exchange(at_, at_ + size);
  }
  template <class T>
  T read() {
    return load<T>(take(sizeof(T)));
  }
  std::uint64_t count() { return read<std::uint64_t>(); }
  /// What exceeds Message::longest is passed over.
  std::string text(std::uint64_t length);
  void skip(std::uint64_t bytes) { copy(nullptr, bytes); }
  /// A count, and so many items of this size.
  void skip_list(std::uint64_t item_size);

  /// Whether the file ends where a block does, however much of it has been read.
  [[nodiscard]] bool has_whole_blocks() const;

 private:
  using Piece = RawVector<std::uint8_t>;
  enum class State { reading, ended, damaged };

  const std::uint8_t* take_across(std::size_t size);
  void copy(std::uint8_t* to, std::uint64_t size);
  void next_piece();
  void unpack_all();
  bool hand_over(Piece& piece);

  Descriptor file_;
  bool is_zstd_ = false;
  std::size_t stream_count_ = 1;
  std::uint64_t first_block_ = 4;

  Piece piece_;
  const std::uint8_t* at_ = nullptr;
  const std::uint8_t* end_ = nullptr;
  std::uint8_t joined_[64]{};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Piece> ready_;
  std::vector<Piece> spare_;
  State state_ = State::reading;
  bool is_closing_ = false;
  std::thread unpacker_;
};

/// Writes one zstd stream, in the container of Tracy 0.11 and later.
class Output {
 public:
  explicit Output(std::FILE* file);

  /// Each as the bytes of its own type.
  template <class... T>
  void write(T... values) {
    (write_bytes(&values, sizeof values), ...);
  }
  void write_bytes(const void* bytes, std::size_t size);
  void write_zeros(std::size_t size);
  void finish() { write_block(); }

 private:
  void write_block();

  std::FILE* file_;
  std::shared_ptr<ZSTD_CCtx_s> packer_;
  std::vector<std::uint8_t> block_;
  std::vector<std::uint8_t> packed_;
};

}  // namespace frametap::tracy
