// Turns the recorders' GPU notes into GpuWork, and accounts for every batch that was begun.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>
#include "collect/source.h"
#include "collect/sources/gpu/object_log.h"

namespace frametap::inline collect {

class GpuLog final : public Source {
 public:
  /// `objects` is told of each batch, and must come after this among the sources.
  GpuLog(Target& target, ObjectLog& objects) : target_(target), objects_(objects) {}

  void take(const Note& note) override;
  void poll(Nanoseconds /*now*/) override { update(false); }
  void flush() override;
  void finish() override { give_up(std::nullopt); }
  void forget(ProcessId process) override { give_up(process); }

  /// The name of some live::Work.
  [[nodiscard]] std::string text_of(std::uint64_t recent_label) const;

 private:
  using Key = std::tuple<wire::Ticks, ProcessId, std::uint64_t>;
  /// A context may have moved to another thread, and any thread reads a queue's results, so a batch's two notes come in
  /// either order.
  struct Halves {
    std::optional<ThreadId> issuer;
    std::optional<wire::GpuBatch> result;
    QueueId device = opengl_queue;
    pid_t pid = 0;
  };
  struct Whole {
    GpuWork work;
    wire::GpuOutcome outcome;
    ProcessId process;
    pid_t pid;
    std::uint64_t context;
    bool shares_submission;
    wire::Ticks issued;
    Nanoseconds free_since;  ///< The GPU cannot have started on it before.
  };

  /// `issued` is the time in the note's head.
  void add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuBatchBegun& note);
  void add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuBatch& note);
  void add(const CaptureBuilder::Track& track, wire::Ticks issued, const wire::GpuSpan& note);
  void add(const wire::UntimedEdges& note);
  void add(ProcessId process, const wire::DeviceNote& note);
  /// Writes the batches that were waiting for the states of llvmpipe's threads; with `is_last`, all of them.
  void update(bool is_last);
  /// The batches that are still in flight are written as not measured: those of one process, or all.
  void give_up(std::optional<ProcessId> process);
  void write_if_whole(std::map<Key, Halves>::iterator batch);
  void measure_by_threads(Whole& batch);
  void share_out(std::vector<Whole> scene);
  void write(Whole batch);
  [[nodiscard]] GpuWork convert(ThreadId thread, wire::Ticks issued, wire::Ticks start, wire::Ticks end,
                                wire::Ticks busy) const;

  Target& target_;
  ObjectLog& objects_;
  std::map<Key, Halves> batches_;
  std::deque<Whole> on_llvmpipe_;
  std::string gpu_of_opengl_;
  struct LlvmpipeContext {
    Nanoseconds last_end{};
    std::vector<Whole> scene;  ///< The batches of a submission whose last is still to come.
  };
  std::map<std::pair<ProcessId, std::uint64_t>, LlvmpipeContext> contexts_;
};

}  // namespace frametap::inline collect
