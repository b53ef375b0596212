#include "store/span_codec.h"

#include <gtest/gtest.h>

#include <random>

namespace frametap::store {
namespace {

constexpr std::size_t name_count = 100'000;

SpanBatch random_batch(std::mt19937_64& random, std::size_t count) {
  const auto below_power = [&](std::uint64_t bits) {
    return static_cast<std::int64_t>(random() % (std::uint64_t{1} << bits));
  };
  const std::uint64_t name_bits = random() % 17;
  const std::uint64_t start_bits = random() % 57;
  const std::uint64_t duration_bits = random() % 57;
  const bool any_inside = random() % 2 == 0;
  SpanBatch batch{ThreadId{7}};
  for (std::size_t row = 0; row < count; ++row) {
    batch.add(static_cast<NameId>(below_power(name_bits)), Nanoseconds(below_power(start_bits)),
              Nanoseconds(below_power(duration_bits)),
              any_inside && row % 3 == 0 ? static_cast<NameId>(below_power(name_bits)) : no_name);
  }
  return batch;
}

TEST(Columns, ComeBackAsTheyWentIn) {
  std::mt19937_64 random(1);
  ColumnPacker packer;
  ColumnUnpacker unpacker;
  for (int round = 0; round < 40; ++round) {
    for (const std::size_t count : {1U, 2U, 511U, 512U, 5000U, max_rows}) {
      const SpanBatch batch = random_batch(random, count);
      std::vector<std::uint8_t> bytes;
      packer.pack(7, batch, bytes);
      SpanBatch back;
      unpacker.unpack(bytes, name_count, back);
      ASSERT_TRUE(back.thread == batch.thread && back.names == batch.names && back.starts == batch.starts &&
                  back.durations == batch.durations && back.inside == batch.inside);
    }
  }
}

TEST(Columns, ChangedBytesAreRefusedOrGiveNamesInRange) {
  std::mt19937_64 random(2);
  ColumnPacker packer;
  ColumnUnpacker unpacker;
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<std::uint8_t> bytes;
    packer.pack(0, random_batch(random, 1 + random() % 30), bytes);
    bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    try {
      SpanBatch back;
      unpacker.unpack(bytes, 300, back);
      for (const NameId name : back.names) ASSERT_LT(index_of(name), 300U);
      for (const NameId name : back.inside) ASSERT_TRUE(name == no_name || index_of(name) < 300U);
    } catch (const Malformed&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace frametap::store
