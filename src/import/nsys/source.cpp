#include "import/nsys/source.h"

#include <fmt/format.h>

#include <algorithm>

namespace frametap::nsys {

Source::Source(const std::string& file)
    : path(file),
      tables(file),
      sorter(file),
      kernel_column(tables.has(kernels, "demangledName") ? "demangledName" : "shortName") {
  // The oldest exports call the id deviceId.
  tables.scan("TARGET_INFO_GPU", {"id", "deviceId", "name", "cuDevice"}, [this](const Tables::Row& row) {
    const std::int64_t id = row.integer(0).value_or(row.integer(1).value_or(0));
    if (!row.text(2).empty()) gpus_[id] = row.text(2).substr(0, 200);
    if (const auto device = row.integer(3)) gpu_of_cuda_device_.emplace(*device, id);
  });
  tables.scan("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [this](const Tables::Row& row) {
    gpu_of_process_device_[{row.integer(0).value_or(0), row.integer(1).value_or(0)}] = row.integer(2).value_or(-1);
  });
}

ThreadId Source::thread(std::optional<std::int64_t> global) {
  const std::int64_t id = global.value_or(0);
  if (latest_thread_ != nullptr && latest_thread_->first == id) return latest_thread_->second;
  const auto [entry, is_new] = threads_.try_emplace(id);
  if (is_new) entry->second = sorter.dictionary.thread(pid_in(id), tid_in(id) != 0 ? tid_in(id) : pid_in(id));
  latest_thread_ = &*entry;
  return entry->second;
}

NameId Source::name(std::optional<std::int64_t> id, Category category, const char* source) {
  if (latest_names_.category != category || latest_names_.source.data() != source)
    latest_names_ = {category, source, &names_[{category, source}]};
  auto& ids = *latest_names_.ids;
  if (const auto known = ids.find(id.value_or(INT64_MIN)); known != ids.end()) return known->second;
  const std::string text = tables.text(id);
  const NameId found =
      sorter.dictionary.name(category == category::cuda ? cuda_function(text) : text, category, source);
  if (ids.size() < Dictionary::most_names) ids.emplace(id.value_or(INT64_MIN), found);
  return found;
}

NameId Source::copy(std::optional<std::int64_t> kind) {
  const auto [entry, is_new] =
      names_[{category::cuda_memory, ""}].try_emplace(std::clamp<std::int64_t>(kind.value_or(0), 0, 255));
  if (is_new) entry->second = sorter.dictionary.name(copy_name(kind), category::cuda_memory);
  return entry->second;
}

Source::CudaDevice Source::cuda_device(ThreadId of_process, std::int64_t device) {
  const auto [entry, is_new] = cuda_devices_.try_emplace({of_process, device});
  if (!is_new) return entry->second;
  const auto in_process = gpu_of_process_device_.find({sorter.dictionary.threads()[of_process].pid, device});
  const auto in_all = gpu_of_cuda_device_.find(device);
  const std::int64_t id = in_process != gpu_of_process_device_.end() ? in_process->second
                          : in_all != gpu_of_cuda_device_.end()      ? in_all->second
                                                                     : device;
  const std::string name = fmt::format("{} ({})", gpus_.contains(id) ? gpus_[id] : "GPU", device);
  return entry->second = {sorter.dictionary.queue("CUDA on " + name, gpu(id)), text(name)};
}

std::vector<std::string> Source::gpus() const {
  std::vector<std::string> names;
  for (const auto& [id, name] : gpus_) {
    if (names.size() < 16 && std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

std::optional<Span> Source::times_in(const Tables::Row& row, Nanoseconds lead) const {
  const std::optional<std::int64_t> start = row.integer(0), end = row.integer(1);
  std::int64_t time = 0, duration = 0;
  if (!start || !end || __builtin_sub_overflow(*end, *start, &duration) ||
      __builtin_sub_overflow(*start, lead.count(), &time) || !sorter.fits(Nanoseconds(time), Nanoseconds(duration)))
    return std::nullopt;
  return Span{Nanoseconds(time), Nanoseconds(duration), no_name, {}};
}

}  // namespace frametap::nsys
