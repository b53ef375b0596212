// Follows the app's shaders, images and framebuffers. It writes what slow graphics calls worked on and, with
// --gpu shaders, what each batch's GPU time went on.
#pragma once

#include <map>
#include <variant>

#include "collect/source.h"
#include "collect/sources/gpu/batch_parts.h"
#include "collect/sources/gpu/object_table.h"
#include "collect/target.h"
#include "memory/share_groups.h"

namespace frametap::inline collect {

class ObjectLog final : public Source {
 public:
  /// A batch whose GPU time is final.
  struct Batch {
    std::uint64_t context;
    wire::Ticks issued;
    GpuWork work;
    pid_t pid;
    Nanoseconds free_since;  ///< See divide_batch().
  };

  explicit ObjectLog(Target& target) : target_(target), names_(target.builder) {}

  void take(const Note& note) override;
  void add(ProcessId process, const Batch& batch);
  /// Applies the notes from before `time`, in order. A later one may depend on another thread's that is not here yet.
  void poll(Nanoseconds time) override;
  void finish() override { poll(Nanoseconds::max()); }
  void forget(ProcessId process) override;

 private:
  using News =
      std::variant<wire::ContextChange, wire::GlObject, wire::VulkanObject, wire::ObjectLabel, wire::ObjectChange,
                   wire::VulkanImage, wire::ObjectUse, wire::DrawsBegun, wire::DrawsTimed, Batch>;

  struct TimedNews {
    ProcessId process;
    ThreadId thread;
    Nanoseconds time;
    News news;
  };

  struct Parts {
    std::vector<BatchPart> begun;
    std::size_t timed = 0;
  };

  struct Process {
    ShareGroups<ObjectTable> opengl;
    std::map<wire::DeviceNumber, ObjectTable> vulkan;
    std::map<std::pair<std::uint64_t, wire::Ticks>, Parts> batches;

    ObjectTable& table(wire::ObjectKind kind, std::uint64_t owner) {
      return wire::is_vulkan(kind) ? vulkan[owner] : opengl.of(owner);
    }
  };

  void apply(const TimedNews& timed);
  void write(Process& process, ThreadId thread, const wire::ObjectUse& note);
  void write(Process& process, const Batch& batch);
  void add_times(Process& process, const wire::DrawsTimed& note);
  [[nodiscard]] Nanoseconds time_of(wire::Ticks ticks) const;

  Target& target_;
  ShaderNames names_;
  wire::Ticks horizon_ = 0;
  std::vector<TimedNews> waiting_;
  std::map<ProcessId, Process> processes_;
};

}  // namespace frametap::inline collect
