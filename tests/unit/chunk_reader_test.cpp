#include "collect/transport/chunk_reader.h"

#include <gtest/gtest.h>

#include "collect/transport/shared_memory.h"

namespace frametap {
namespace {

/// One live thread, with a chain of two chunks that hold 10 and 3 records.
class ChunkReaderTest : public testing::Test {
 protected:
  ChunkReaderTest() {
    header.slots_ever_used = 1;
    header.slots[0].state = wire::SlotState::live;
    header.slots[0].lifeline = {.pid = getpid(), .tid = gettid()};
    header.slots[0].oldest[0] = 1;
    header.chunk_owner[0] = header.chunk_owner[1] = 1;
    chunk(1).used = 10;
    chunk(1).next = 2;
    chunk(2).used = 3;
  }

  wire::Chunk& chunk(wire::ChunkLink link) { return memory.chunk(link); }

  SharedMemory memory{{}};
  wire::Header& header = memory.header();
  ChunkReader reader{header, std::bind_front(&SharedMemory::chunk, &memory)};
};

TEST_F(ChunkReaderTest, GivesEachRecordOnceAndFreesFinishedChunks) {
  ASSERT_EQ(reader.take_snapshot().runs.size(), 2U);
  reader.release();
  EXPECT_EQ(header.chunk_owner[0], 0U);
  EXPECT_EQ(header.chunk_owner[1], 1U);

  chunk(2).used = 5;
  const std::vector<RecordRun> runs = reader.take_snapshot().runs;
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0].records.data(), chunk(2).records + 3);
  EXPECT_EQ(runs[0].records.size(), 2U);
}

TEST_F(ChunkReaderTest, NoticesACycle) {
  chunk(2).next = 1;
  EXPECT_TRUE(reader.take_snapshot().is_damaged);
}

TEST_F(ChunkReaderTest, NoticesALinkOutOfRange) {
  chunk(2).next = wire::chunk_count + 1;
  EXPECT_TRUE(reader.take_snapshot().is_damaged);
}

TEST_F(ChunkReaderTest, NoticesACountOutOfRange) {
  chunk(2).used = wire::Chunk::capacity + 1;
  EXPECT_TRUE(reader.take_snapshot().is_damaged);
}

TEST(Events, NeverReachPastTheirRecords) {
  const wire::Record text_too_long[] = {{0, wire::tag(wire::Kind::text, 0) | 17}, {}};
  const wire::Record wide_without_tail[] = {{0, wire::tag(wire::Kind::wide, 0)}};
  const wire::Record unknown_function[] = {{0, wire::tag(wire::Kind::call, wire::function_count)}};
  for (std::span<const wire::Record> records :
       std::initializer_list<std::span<const wire::Record>>{text_too_long, wide_without_tail, unknown_function}) {
    EXPECT_FALSE(take_event(records));
  }
}

}  // namespace
}  // namespace frametap
