#include <gtest/gtest.h>
#include <unistd.h>

#include "base/scratch.h"
#include "model/diagnostics.h"
#include "store/block_ring.h"
#include "store/excerpt.h"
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

/// A hundred frames a second. Each has a call on a thread of its own, and a sample of a stack of its own.
class Ring : public testing::Test {
 protected:
  void run(std::size_t most_bytes, Nanoseconds keep, std::int64_t frames) {
    ring = std::make_shared<store::BlockRing>(most_bytes, [](const Thread& thread) { return thread.name == "main"; });
    store::Writer writer(ring);
    writer.define(NameId{0}, {"never used", category::zone});
    writer.define(NameId{1}, {"glFlush", calls_of(Api::opengl)});
    writer.define(NameId{2}, {"Textures", category::memory});
    writer.define(ThreadId{}, Thread{.name = "main"});
    writer.define(StreamId{}, {"app #1"});
    writer.warn({diagnostics::stop_text_not_seen, 1, "said early"});
    writer.add(CodeModule{.path = "app"});
    writer.add(store::IntervalChange{StreamId{}, {2, 3}});
    for (const int bytes : {100, 700}) writer.add(CounterSample{ThreadId{}, NameId{2}, bytes * 1ns, 1.0 * bytes});
    for (std::uint32_t frame = 1; frame <= frames; ++frame) {
      writer.define(ThreadId{frame}, Thread{.tid = frame});
      Presents present;
      present.push_back({{}, frame * 10ms - 1ms, frame * 10ms});
      writer.write_presents(StreamId{}, present);
      SpanBatch call{ThreadId{frame}};
      call.add(NameId{1}, frame * 10ms - 5ms, 1ms);
      writer.write_spans(call);
      if (frame <= 100) writer.add(CodeAddress{.offset = frame - 1});
      for (int node = 0; node < nodes_a_frame; ++node) writer.add(StackNode{no_stack, AddressId{(frame - 1) % 100}});
      writer.add(StackSample{ThreadId{frame}, frame * 10ms - 5ms, 1ms, StackId{frame * nodes_a_frame - 1}});
      writer.describe(Progress{.end = frame * 10ms});
      writer.write_tables();
      ring->advance(frame * 10ms, frame * 10ms - keep);
    }
    const store::Snapshot snapshot(ring->contents());
    saved = read_back([&](Descriptor file) {
      EXPECT_EQ(store::write_excerpt(snapshot, {}, {ring->complete_from(), Nanoseconds::max()}, std::move(file)), 0);
    });
  }

  static constexpr int nodes_a_frame = 20;
  std::shared_ptr<store::BlockRing> ring;
  std::unique_ptr<CaptureReader> saved;
};

TEST_F(Ring, IsAWholeCaptureOfTheLatestFramesHoweverLongTheRun) {
  run(1 << 30, 1s, 20'000);
  const Capture& capture = saved->capture();
  const FrameStream& stream = capture.streams[StreamId{}];
  EXPECT_TRUE(capture.is_whole);
  EXPECT_NE(capture.diagnostic(diagnostics::stop_text_not_seen), nullptr);
  EXPECT_EQ(stream.first_frame, 19'900);
  EXPECT_EQ(stream.presents.size(), 101);
  EXPECT_EQ(stream.presents.front().end, 199s);
  ASSERT_EQ(stream.swap_intervals.size(), 1);
  EXPECT_EQ(stream.swap_intervals[0].interval, 3);
  EXPECT_LT(ring->thread_count(), 5000);
  EXPECT_EQ(ring->pushed_out_until(), 0s);
  EXPECT_LT(capture.threads.size(), 250);
  EXPECT_EQ(capture.names.size(), 2);

  SpanBatch first;
  ASSERT_TRUE(saved->spans()(first));
  EXPECT_EQ(capture.names[first.names[0]].text, "glFlush");
  EXPECT_EQ(capture.threads[first.thread].tid, 19'900);
  std::vector<double> memory;
  for_each_row<CounterSample>(*saved, [&](const CounterSample& sample) { memory.push_back(sample.value); });
  EXPECT_EQ(memory, std::vector{700.0});

  ById<StackId, StackNode> nodes;
  ById<AddressId, CodeAddress> addresses;
  for_each_row<StackNode>(*saved, [&](const StackNode& row) { nodes.add(row); });
  for_each_row<CodeAddress>(*saved, [&](const CodeAddress& row) { addresses.add(row); });
  ASSERT_EQ(nodes.size(), 101);
  for_each_row<StackSample>(*saved, [&](const StackSample& sample) {
    EXPECT_EQ(addresses[nodes[sample.stack].address].offset, (capture.threads[sample.thread].tid - 1) % 100);
  });
}

TEST_F(Ring, KeepsToItsMemoryAndSaysFromWhenItIsComplete) {
  run(40'000, 1h, 1000);
  const Capture& capture = saved->capture();
  const FrameStream& stream = capture.streams[StreamId{}];
  EXPECT_LE(ring->bytes(), 40'000);
  EXPECT_EQ(ring->pushed_out_until(), capture.progress.begin);
  EXPECT_GT(stream.presents.size(), 10);
  EXPECT_LT(stream.presents.size(), 100);
  EXPECT_EQ(stream.presents.front().end, stream.first_frame * 10ms);
  EXPECT_EQ(stream.frame_at(stream.presents.size() - 1), 1000);
  std::int64_t calls = 0;
  SpanBatch batch;
  for (const BatchSource next = saved->spans(); next(batch);) ++calls;
  EXPECT_EQ(calls, (10s - capture.progress.begin) / 10ms);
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
  codec.unpack(payload, store::counts_of(capture), &back);
  ASSERT_EQ(back.size(), 2U);
  EXPECT_EQ(back[0].weight.count(), 0);
  EXPECT_EQ(back[1].weight.count(), 5);
}

}  // namespace
}  // namespace frametap
