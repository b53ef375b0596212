// Keeps each process's ledger of memory, from the recorders' notes and the kernel's figures, and writes its changes.
#pragma once

#include <map>
#include <span>
#include <variant>
#include <vector>

#include "collect/source.h"
#include "collect/sources/memory/resident_watch.h"
#include "memory/gl_objects.h"
#include "memory/vulkan_objects.h"

namespace frametap::inline collect {

class MemoryLog final : public Source {
 public:
  using MemoryNote = std::variant<wire::ContextChange, wire::GlObject, wire::VulkanObject, wire::ObjectLabel,
                                  wire::DriverMemory, wire::DeviceNote, wire::ResidentPeak>;

  explicit MemoryLog(Target& target) : target_(target) {}

  void add_thread(const Thread& thread, ThreadId id, bool is_visible) override;
  void take(const Note& note) override {
    const auto keep = [&]<class... Kinds>(std::type_identity<std::variant<Kinds...>>) {
      const auto keep_any = [&](const auto& its) {
        its ? notes_.push_back({note.process(), note.time, *its}) : void();
      };
      (keep_any(note.as<Kinds>()), ...);
    };
    keep(std::type_identity<MemoryNote>());
  }
  /// Applies the notes from before `time`, in order. A later one may depend on another thread's that is not here yet.
  void poll(Nanoseconds time) override;
  void finish() override { poll(Nanoseconds::max()); }
  void forget(ProcessId process) override;

  /// Of one process if that holds graphics memory, and otherwise the sum of all that are running.
  Ledger::Levels current(std::int64_t pid);

 private:
  struct Process {
    std::int64_t pid = 0;  ///< 0 if it cannot be looked up.
    ThreadId thread{};
    Nanoseconds next_sample{};
    Nanoseconds next_driver_sample{};
    bool has_ended = false;
    bool was_emptied = false;
    bool was_replaced = false;  ///< By another program, with exec. Its figures are still to be taken out.
    Ledger ledger;
    GlObjects opengl{ledger};
    VulkanObjects vulkan{ledger};
  };
  struct TimedNote {
    ProcessId process;
    Nanoseconds time;
    MemoryNote note;
  };

  void apply(Process& process, const MemoryNote& note);
  void write_resident(const std::vector<ResidentWatch::Change>& changes, Nanoseconds time);
  void sample(Process& process, Nanoseconds time);
  void write_changes(Process& process, Nanoseconds time);
  void empty(Process& process, Nanoseconds time);
  void drop_forerunners(std::span<const TimedNote> waiting);

  Target& target_;
  std::vector<TimedNote> notes_;
  std::map<ProcessId, Process> processes_;
  std::map<std::string, std::pair<NameId, const char*>> names_;  ///< With the source that each has.
  ResidentWatch resident_;
  Nanoseconds written_until_{};
  Nanoseconds next_look_{};
};

}  // namespace frametap::inline collect
