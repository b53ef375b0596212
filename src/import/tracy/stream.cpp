#include "import/tracy/stream.h"

#include <lz4.h>

#include <cmath>

namespace frametap::tracy {
namespace {

constexpr std::size_t wire_block_bytes = 256 << 10;
constexpr std::size_t history_bytes = 64 << 10;

std::string text_in(Bytes field) {
  return {reinterpret_cast<const char*>(field.data()),
          strnlen(reinterpret_cast<const char*>(field.data()), field.size())};
}

}  // namespace

std::string greeting(std::uint32_t protocol) {
  return std::string("TracyPrf").append(reinterpret_cast<const char*>(&protocol), sizeof protocol);
}

Clock own_clock(const Welcome& welcome) {
  return [line = ClockLine{welcome.first_tick, INT64_MAX, {}, welcome.tick_length}](std::int64_t) { return line; };
}

std::size_t Stream::take_welcome(Bytes bytes) {
  const std::size_t size = protocol_.welcome_bytes;
  if (bytes.size() < size) return 0;
  // Versions differ only before these: the pid, the period of sampling, flags, the CPU, the program and the host.
  const Bytes tail = bytes.first(size).last(8 + 8 + 1 + 17 + 64 + 1024);
  const bool is_on_demand = (tail[16] & 1) != 0;
  if (is_on_demand && bytes.size() < size + 16) return 0;
  welcome_ = {load<double>(bytes.data()),
              load<std::int64_t>(&bytes[8]),
              load<std::int64_t>(&bytes[16]),
              load<std::int64_t>(tail.data()) & INT32_MAX,
              is_on_demand ? load<std::int64_t>(&bytes[size]) & latest_time : 0,
              text_in(tail.subspan(34, 64)),
              text_in(tail.last(1024))};
  if (!std::isfinite(welcome_.tick_length) || welcome_.tick_length <= 1e-3 || welcome_.tick_length > 1e6)
    throw Damaged{};
  events_.emplace(protocol_, welcome_, on_welcome_(welcome_), marker_, sink_);
  unpacked_.resize(history_bytes + wire_block_bytes);
  return size + (is_on_demand ? 16 : 0);
}

std::size_t Stream::take_block(Bytes bytes) {
  if (bytes.size() < 4 || !events_) return 0;
  const auto packed = load<std::uint32_t>(bytes.data());
  if (packed > LZ4_COMPRESSBOUND(wire_block_bytes)) throw Damaged{};
  if (bytes.size() - 4 < packed) return 0;
  char* out = unpacked_.data() + history_;
  const int size =
      LZ4_decompress_safe_usingDict(reinterpret_cast<const char*>(bytes.data()) + 4, out, static_cast<int>(packed),
                                    wire_block_bytes, unpacked_.data(), static_cast<int>(history_));
  if (size < 0) throw Damaged{};
  events_->take({reinterpret_cast<const std::uint8_t*>(out), static_cast<std::size_t>(size)});
  was_idle_ = static_cast<std::size_t>(size) < wire_block_bytes / 2;
  history_ = std::min(history_ + static_cast<std::size_t>(size), history_bytes);
  std::memmove(unpacked_.data(), out + size - history_, history_);
  return 4 + packed;
}

void Stream::take(Bytes bytes) {
  received_.insert(received_.end(), bytes.begin(), bytes.end());
  Bytes rest = received_;
  while (const std::size_t used = events_ ? take_block(rest) : take_welcome(rest)) rest = rest.subspan(used);
  received_.erase(received_.begin(), received_.end() - std::ssize(rest));
}

}  // namespace frametap::tracy
