// An open export, and what its ids stand for in the capture that is made of it.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "import/events/event_sorter.h"
#include "import/nsys/schema.h"
#include "import/nsys/tables.h"
#include "import/stacks/stack_builder.h"

namespace frametap::nsys {

class Source {
 public:
  explicit Source(const std::string& file);

  /// Of a global id. For a process's own id, it is the thread with that number.
  ThreadId thread(std::optional<std::int64_t> global);
  /// Of an id in StringIds. `source` must last as long as this does.
  NameId name(std::optional<std::int64_t> id, Category category, const char* source = "");
  /// Of a row in `copies`.
  NameId copy(std::optional<std::int64_t> kind);
  NameId fill() { return sorter.dictionary.name(fill_name, category::cuda_memory); }

  /// For the value of an argument. It is no_name for an id that is NULL.
  NameId text(std::optional<std::int64_t> id) { return id ? name(id, category::text) : no_name; }
  NameId text(std::string_view value) { return sorter.dictionary.name(value, category::text); }

  struct CudaDevice {
    QueueId queue;
    NameId name;
  };
  /// The GPU that a process knows by this number.
  CudaDevice cuda_device(ThreadId of_process, std::int64_t device);
  /// What Queue::gpu is for an id of TARGET_INFO_GPU. With one GPU, it is that one whatever the id.
  [[nodiscard]] std::string gpu(std::int64_t id) const { return std::to_string(gpus_.size() == 1 ? 0 : id); }
  [[nodiscard]] std::vector<std::string> gpus() const;

  /// From a row that begins with the start and the end. Nothing if one is missing, or they do not fit the capture.
  [[nodiscard]] std::optional<Span> times_in(const Tables::Row& row, Nanoseconds lead = {}) const;

  std::string path;
  Tables tables;
  EventSorter sorter;
  StackBuilder stacks;
  const char* kernel_column;  ///< The one with their whole names, if it is there.

 private:
  struct Names {
    Category category = category::other;
    std::string_view source;
    std::unordered_map<std::int64_t, NameId>* ids = nullptr;
  };

  std::unordered_map<std::int64_t, ThreadId> threads_;
  const std::pair<const std::int64_t, ThreadId>* latest_thread_ = nullptr;
  std::map<std::pair<Category, std::string_view>, std::unordered_map<std::int64_t, NameId>> names_;
  Names latest_names_;
  std::map<std::pair<ThreadId, std::int64_t>, CudaDevice> cuda_devices_;
  std::map<std::int64_t, std::string> gpus_;
  std::map<std::int64_t, std::int64_t> gpu_of_cuda_device_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> gpu_of_process_device_;
};

}  // namespace frametap::nsys
