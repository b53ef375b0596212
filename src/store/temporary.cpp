#include "store/temporary.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/scratch.h"
#include "store/reader.h"
#include "store/writer.h"

namespace frametap::store {
namespace {

class Importer final : public CaptureSink {
 public:
  explicit Importer(Descriptor file) : writer_(std::move(file)) {}

  void describe(const RunInfo& run, std::int64_t pid, Nanoseconds end) override {
    writer_.describe(run);
    writer_.describe(Progress{.end = end});
    if (!run.command.empty()) program_ = run.command.front();
    pid_ = pid;
  }
  void warn(const Diagnostic& diagnostic) override { writer_.warn(diagnostic); }

  NameId define(const Name& name) override { return redefine(NameId{names_}, name), NameId{names_++}; }
  void redefine(NameId id, const Name& name) override { writer_.define(id, name); }
  ThreadId add_thread(std::int64_t tid) override {
    return name_thread(ThreadId{threads_}, tid, ""), ThreadId{threads_++};
  }
  void name_thread(ThreadId id, std::int64_t tid, const std::string& name) override {
    writer_.define(id, Thread{{}, pid_, tid, name, program_});
  }
  void define_thread(const Thread& thread) override { writer_.define(ThreadId{threads_++}, thread); }
  QueueId add_queue() override { return describe_queue(QueueId{++queues_}, {}), QueueId{queues_}; }
  void describe_queue(QueueId id, const Queue& queue) override { writer_.define(id, queue); }

  void add_spans(SpanBatch& batch) override { writer_.write_spans(batch); }
  void add_row(AllTables::AnyRow row) override {
    std::visit([this](const auto* its) { writer_.add(*its); }, row);
  }

  void add_frame(const FrameSet& set, const Present& frame) override {
    if (set.marker != marker_ || frames_.size() == most_spans) write_frames();
    if (streams_ == 0 || set.marker != marker_) {
      marker_ = set.marker;
      const StreamId id{streams_++};
      writer_.define(id,
                     {fmt::format("{} #{} ({})", program_, streams_, marker_), set.first_frame, marker_, set.has_gaps});
    }
    frames_.push_back(frame);
  }

  void add_stream(const FrameStream& stream) override {
    writer_.define(StreamId{streams_}, stream);
    writer_.write_presents(StreamId{streams_++}, stream.presents);
  }

  /// Returns the errno of a write that failed, or 0.
  int finish() {
    write_frames();
    writer_.finish();
    return writer_.error();
  }

 private:
  void write_frames() {
    writer_.write_presents(StreamId{streams_ - 1}, frames_);
    frames_ = {};
  }

  Writer writer_;
  std::string program_;
  std::int64_t pid_ = 0;
  std::uint32_t names_ = 0, threads_ = 0, queues_ = 0, streams_ = 0;
  std::string marker_;  ///< A set's frames come together.
  Presents frames_;
};

}  // namespace

std::unique_ptr<CaptureReader> import(const std::string& path, const std::function<void(CaptureSink&)>& decode) {
  Descriptor file = scratch_file();
  Descriptor copy(fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy.is_open()) fail_for_scratch(describe_errno(errno));
  Importer importer(std::move(copy));
  decode(importer);
  if (const int error = importer.finish()) fail_for_scratch(describe_errno(error));
  std::unique_ptr<CaptureReader> reader = open(std::move(file), path);
  if (!reader->capture().is_whole)
    fail("cannot read back the working copy of {}. Either frametap or the disk under {} is at fault.", path,
         scratch_folder());
  return reader;
}

}  // namespace frametap::store
