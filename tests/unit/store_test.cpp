#include <gtest/gtest.h>
#include <unistd.h>

#include "base/scratch.h"
#include "model/diagnostics.h"
#include "store/block_ring.h"
#include "store/reader.h"
#include "store/tables.h"
#include "store/writer.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

std::unique_ptr<CaptureReader> read_back(const std::function<void(Descriptor)>& write) {
  Descriptor file = scratch_file();
  write(Descriptor(dup(file.get())));
  return store::open(std::move(file), "capture");
}

/// With one name and one thread.
std::unique_ptr<CaptureReader> written_by(const std::function<void(store::Writer&)>& write) {
  return read_back([&](Descriptor file) {
    store::Writer writer(std::move(file));
    writer.define(NameId{}, {"kernel", category::cuda_kernel});
    writer.define(ThreadId{}, Thread{});
    write(writer);
    writer.finish();
  });
}

TEST(Store, OptionalArgumentsKeepZeroNegativeValuesAndNothingApart) {
  const std::vector<OptionalInt64> values = {0, std::nullopt, -1, 1, INT64_MAX - 1, -INT64_MAX};
  const auto reader = written_by([&](store::Writer& writer) {
    for (const OptionalInt64 value : values) writer.add(GpuOperation{.span = {5ns, 7ns, NameId{}}, .address = value});
  });
  std::vector<OptionalInt64> found;
  for_each_row<GpuOperation>(*reader, [&](const GpuOperation& row) { found.push_back(row.address); });
  EXPECT_EQ(found, values);
}

TEST(Store, AKernelKeepsItsLinkToItsLaunch) {
  const auto reader = written_by([](store::Writer& writer) {
    writer.add(GpuOperation{.span = {50ns, 7ns, NameId{}}, .launch = {20ns, 3ns, NameId{}}, .grid = {4, 5, 6}});
  });
  std::vector<GpuOperation> rows;
  ASSERT_TRUE(reader->read_rows(0, &rows));
  EXPECT_EQ(rows.at(0).launch.end(), 23ns);
  EXPECT_EQ(rows.at(0).span.end(), 57ns);
  EXPECT_EQ(rows.at(0).grid[2], 6);
}

TEST(Store, ARowThatNamesAnUnknownThreadIsRefused) {
  const auto reader = written_by([](store::Writer& writer) { writer.add(PageFaults{.thread = ThreadId{1}}); });
  EXPECT_THROW(has_rows_of<PageFaults>(*reader), std::runtime_error);
}

TEST(Store, EveryKindOfExitComesBack) {
  using enum ExitStatus::Kind;
  for (const ExitStatus exit :
       {ExitStatus{exited, 3}, {signalled, 11, true}, {window_ended}, {shutdown_timed_out, 0, true}, {still_running}}) {
    const auto reader = written_by([&](store::Writer& writer) { writer.describe(RunInfo{.exit = exit}); });
    EXPECT_EQ(reader->capture().run.exit.describe(), exit.describe());
  }
}

TEST(Store, ARingOfBlocksIsAWholeCaptureOfTheLatestFrames) {
  constexpr std::int64_t frames = 1000;
  const auto ring = std::make_shared<store::BlockRing>(4000);
  store::Writer writer(ring);
  writer.define(NameId{}, {"glFlush", calls_of(Api::opengl)});
  writer.define(ThreadId{}, Thread{.name = "main"});
  writer.define(StreamId{}, {"app #1"});
  writer.warn({diagnostics::stop_text_not_seen, 1, "said early"});
  for (std::int64_t frame = 1; frame <= frames; ++frame) {
    Presents present;
    present.push_back({{}, frame * 10ms - 1ms, frame * 10ms});
    writer.write_presents(StreamId{}, present);
    SpanBatch call;
    call.add(NameId{}, frame * 10ms - 5ms, 1ms);
    writer.write_spans(call);
  }
  writer.describe(Progress{.end = frames * 10ms});
  writer.write_catalog();

  const auto reader = read_back([&](Descriptor file) { EXPECT_EQ(ring->save(std::move(file)), 0); });
  const Capture& capture = reader->capture();
  const FrameStream& stream = capture.streams[StreamId{}];
  EXPECT_TRUE(capture.is_whole);
  EXPECT_NE(capture.diagnostic(diagnostics::stop_text_not_seen), nullptr);
  ASSERT_GT(stream.presents.size(), 10);
  EXPECT_LT(stream.presents.size(), 100);
  EXPECT_EQ(stream.presents.front().end, stream.first_frame * 10ms);
  EXPECT_EQ(stream.frame_at(stream.presents.size() - 1), frames);
  EXPECT_EQ(capture.progress.begin, (stream.first_frame - 1) * 10ms);
  SpanBatch first;
  ASSERT_TRUE(reader->spans()(first));
  EXPECT_EQ(capture.names[first.names[0]].text, "glFlush");
}

TEST(CompactTimes, KeepsLongAndMissingTimes) {
  CompactTimes times;
  for (const Nanoseconds time : {5ns, Nanoseconds(1h), -1ns, Nanoseconds(UINT32_MAX), Nanoseconds(UINT32_MAX - 1)})
    times.push_back(time);
  times.prepend(1);
  times.add(1, 10s);
  times.add(3, 10s);
  EXPECT_EQ(times[0], 0ns);
  EXPECT_EQ(times[1], 10s + 5ns);
  EXPECT_EQ(times[2], 1h);
  EXPECT_EQ(times[3], CompactTimes::not_measured);
  EXPECT_EQ(times[4].count(), UINT32_MAX);
  EXPECT_EQ(times[5].count(), UINT32_MAX - 1);
}

TEST(Tables, ANegativeTimeDoesNotMakeItsBlockUnreadable) {
  Capture capture;
  capture.threads.add({});
  std::vector<StackSample> rows = {{{}, Nanoseconds(10), Nanoseconds(-3)}, {{}, Nanoseconds(20), Nanoseconds(5)}}, back;
  store::TableCodec codec;
  std::vector<std::uint8_t> payload;
  codec.pack(&rows, payload);
  codec.unpack(payload, capture, &back);
  ASSERT_EQ(back.size(), 2U);
  EXPECT_EQ(back[0].weight.count(), 0);
  EXPECT_EQ(back[1].weight.count(), 5);
}

}  // namespace
}  // namespace frametap
