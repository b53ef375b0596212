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
    writer_.catalog().run = run;
    writer_.catalog().progress = {.end = end};
    if (!run.command.empty()) program_ = run.command.front();
    pid_ = pid;
  }
  void warn(const Diagnostic& diagnostic) override { writer_.catalog().diagnostics[diagnostic.name] = diagnostic; }

  NameId define(const Name& name) override { return redefine(NameId{names_}, name), NameId{names_++}; }
  void redefine(NameId id, const Name& name) override {
    writer_.room_in_catalog().names[id] = name;
    // A kernel's name may be longer than the catalog has room for many of.
    if (name.text.size() + name.source.size() > 4096) writer_.write_catalog();
  }
  ThreadId add_thread(std::int64_t tid) override {
    return name_thread(ThreadId{threads_}, tid, ""), ThreadId{threads_++};
  }
  void name_thread(ThreadId id, std::int64_t tid, const std::string& name) override {
    writer_.room_in_catalog().threads[id] = {{}, pid_, tid, name, program_};
  }
  void define_thread(const Thread& thread) override {
    writer_.room_in_catalog().threads[ThreadId{threads_++}] = thread;
  }
  DeviceId add_device() override { return name_device(DeviceId{++devices_}, ""), DeviceId{devices_}; }
  void name_device(DeviceId id, const std::string& name) override { writer_.room_in_catalog().devices[id] = {name}; }

  void add(SpanBatch& batch) override { writer_.write_spans(batch); }
  void add(const GpuWork& work) override { keep(work, gpu_work_); }
  void add(const CounterSample& sample) override { keep(sample, samples_); }
  void add(const Message& message) override { writer_.add_message(message); }
  void add(const FrameSet& set, const Present& frame) override {
    if (set.marker != marker_ || frames_.size() == most_spans) write_frames();
    if (streams_ == 0 || set.marker != marker_) {
      marker_ = set.marker;
      writer_.room_in_catalog().streams[StreamId{streams_}] = {
          .name = fmt::format("{} #{} ({})", program_, streams_ + 1, marker_),
          .first_frame = set.first_frame,
          .marker = marker_,
          .has_gaps = set.has_gaps};
      ++streams_;
    }
    frames_.push_back(frame);
  }
  void add_state(const StateSpan& span) override { keep(span, states_); }
  void add_stream(const FrameStream& stream) override {
    const StreamId id{streams_++};
    writer_.room_in_catalog().streams[id] = {
        .name = stream.name, .first_frame = stream.first_frame, .marker = stream.marker, .has_gaps = stream.has_gaps};
    for (std::span rest(stream.presents); !rest.empty(); rest = rest.subspan(std::min(rest.size(), most_spans)))
      writer_.write_presents(id, rest.first(std::min(rest.size(), most_spans)));
  }

  /// Returns the errno of a write that failed, or 0.
  int finish() {
    write_frames();
    writer_.write_table<GpuWork>(gpu_work_);
    writer_.write_table<CounterSample>(samples_);
    writer_.write_table<StateSpan>(states_);
    writer_.finish();
    return writer_.error();
  }

 private:
  template <class T>
  void keep(const T& item, std::vector<T>& items) {
    items.push_back(item);
    if (items.size() == most_spans) writer_.write_table<T>(items), items.clear();
  }
  void write_frames() {
    writer_.write_presents(StreamId{streams_ - 1}, frames_);
    frames_.clear();
  }

  Writer writer_;
  std::string program_;
  std::int64_t pid_ = 0;
  std::uint32_t names_ = 0, threads_ = 0, devices_ = 0, streams_ = 0;
  std::string marker_;  ///< A set's frames come together.
  std::vector<Present> frames_;
  std::vector<GpuWork> gpu_work_;
  std::vector<CounterSample> samples_;
  std::vector<StateSpan> states_;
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
