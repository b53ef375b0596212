#include "export/parquet/encodings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "export/parquet/thrift.h"

namespace frametap::parquet {
namespace {

/// From the lowest bit on. Zeros follow the numbers until there are `count`, which is a multiple of 8.
template <class Number>
void put_bits(std::string& out, std::span<const Number> numbers, std::size_t count, int width) {
  const std::size_t start = out.size(), size = count / 8 * static_cast<std::size_t>(width);
  out.resize(start + size + sizeof(std::uint64_t));
  char* next = out.data() + start;
  std::uint64_t word = 0;
  int used = 0;
  for (const std::uint64_t number : numbers) {
    word |= number << used;
    if ((used += width) < 64) continue;
    std::memcpy(next, &word, sizeof word);
    next += sizeof word;
    used -= 64;
    word = used > 0 ? number >> (width - used) : 0;
  }
  std::memcpy(next, &word, sizeof word);
  out.resize(start + size);
}

}  // namespace

void put_run(std::string& out, std::uint32_t number, std::size_t count, int width) {
  put_varint(out, count << 1);
  out.append(reinterpret_cast<const char*>(&number), static_cast<std::size_t>(width + 7) / 8);
}

void put_runs(std::string& out, std::span<const std::uint32_t> numbers, int width) {
  constexpr std::size_t group = 64;
  const auto same_from = [&](std::size_t at) {
    const auto rest = numbers.subspan(at);
    return static_cast<std::size_t>(std::ranges::adjacent_find(rest, std::not_equal_to()) - rest.begin()) + 1;
  };
  for (std::size_t at = 0; at < numbers.size();) {
    if (const std::size_t same = std::min(same_from(at), numbers.size() - at); same >= group) {
      put_run(out, numbers[at], same, width);
      at += same;
      continue;
    }
    std::size_t end = at + group;
    while (end < numbers.size() && same_from(end) < group) end += group;
    end = std::min(end, numbers.size());
    const std::size_t eights = (end - at + 7) / 8;
    put_varint(out, eights << 1 | 1);
    put_bits(out, numbers.subspan(at, end - at), 8 * eights, width);
    at = end;
  }
}

void put_deltas(std::string& out, std::span<const std::int64_t> values) {
  constexpr std::size_t block = 256, parts = 4, part = block / parts;
  put_varint(out, block), put_varint(out, parts), put_varint(out, values.size());
  put_signed(out, values.empty() ? 0 : values.front());
  std::array<std::uint64_t, block> steps{};
  for (std::size_t first = 1; first < values.size(); first += block) {
    const std::size_t count = std::min(block, values.size() - first);
    std::int64_t least = INT64_MAX;
    for (std::size_t at = 0; at < count; ++at) {
      steps[at] = static_cast<std::uint64_t>(values[first + at]) - static_cast<std::uint64_t>(values[first + at - 1]);
      least = std::min(least, static_cast<std::int64_t>(steps[at]));
    }
    put_signed(out, least);
    const std::size_t widths = out.size();
    out.append(parts, '\0');
    for (std::size_t at = 0; at < count; at += part) {
      const std::span<std::uint64_t> its = std::span(steps).subspan(at, std::min(part, count - at));
      std::uint64_t bits = 0;
      for (std::uint64_t& step : its) bits |= step -= static_cast<std::uint64_t>(least);
      const int width = static_cast<int>(std::bit_width(bits));
      out[widths + at / part] = static_cast<char>(width);
      if (width > 0) put_bits<std::uint64_t>(out, its, part, width);
    }
  }
}

}  // namespace frametap::parquet
