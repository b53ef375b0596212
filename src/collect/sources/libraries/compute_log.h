// The source of what CUDA and OpenCL did on their devices. It links each kernel and copy to the call that launched it.
#pragma once

#include <deque>
#include <map>

#include "collect/source.h"
#include "collect/sources/calls/annotation_names.h"
#include "collect/sources/libraries/compute_names.h"
#include "collect/sources/libraries/launches.h"

namespace frametap::inline collect {

class ComputeLog final : public Source {
 public:
  ComputeLog(Target& target, wire::Header& header, AnnotationNames& calls)
      : target_(target), header_(header), calls_(calls), names_(target.builder) {}

  void add_thread(const Thread& thread, ThreadId id, bool is_visible) override;
  void take(const Note& note) override;
  void poll(Nanoseconds now) override;
  void finish() override;
  void forget(ProcessId process) override;

  /// Asks for all the work that CUPTI holds. It is true once that has come, or has taken too long.
  bool is_ready_for_end();

 private:
  struct Device {
    std::string name = "GPU";
    std::optional<QueueId> queue;
    NameId label = no_name;
    std::optional<Nanoseconds> lead;  ///< Of the capture's clock over that of an OpenCL device.
  };
  struct Arrived {
    wire::ComputeWork work;
    Nanoseconds time;
  };
  /// One API in one process.
  struct Client {
    ProcessId process;
    Api api;
    ThreadId first_thread;
    Launches launches;
    std::map<std::uint32_t, Device> devices;
    std::deque<Arrived> held;  ///< Work may come before its launch, which another thread tells of.
    Nanoseconds latest_answered{};
    std::optional<Nanoseconds> flushed;  ///< Nothing without CUPTI.
    bool has_given_all = false;
    bool has_dropped = false;  ///< Any launch that has no work may then have lost it.
  };

  Client& client_of(ProcessId process, wire::Library library);
  void add_call(const Note& note, const wire::ComputeCall& call);
  void add_work(Client& client, const Arrived& arrived);
  void release_held(Client& client, Nanoseconds older_than);
  void write(Client& client, const Arrived& arrived, Launches::Launch* launch);
  void write_faults(const Client& client, const wire::ComputeWork& work);
  void write_operation(const wire::ComputeWork& work, GpuOperation operation);
  void write_unmeasured(const Client& client, Device& device, const Span& launch);
  /// Nothing if the times are missing, or cannot be right.
  std::optional<Span> times_of(const Arrived& arrived, const Launches::Launch* launch, Device& device) const;
  /// For a launch whose work never came, and whose device is therefore not known.
  static Device& usual_device(Client& client);
  QueueId queue_of(const Client& client, Device& device);
  void describe_devices(Client& client);
  void conclude(Client& client);

  Target& target_;
  wire::Header& header_;
  AnnotationNames& calls_;
  ComputeNames names_;
  std::map<ProcessId, ThreadId> first_threads_;
  std::map<std::pair<ProcessId, Api>, Client> clients_;
  std::unordered_map<NameId, NameId> opencl_commands_;  ///< By their calls.
  std::optional<Nanoseconds> end_asked_at_;
};

}  // namespace frametap::inline collect
