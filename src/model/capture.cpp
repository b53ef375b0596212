#include "model/capture.h"

#include "base/text.h"

namespace frametap::inline model {

std::pair<std::string, std::uint32_t> file_and_line(const Name& name) {
  // What has no source file goes by its API.
  if (name.category.api != Api::zones) return {info(name.category.api).trace_value, 0};
  const std::size_t colon = name.source.rfind(':');
  const std::int64_t line = colon != std::string::npos ? parse_integer(name.source.substr(colon + 1)).value_or(-1) : -1;
  if (line < 0 || line > UINT32_MAX) return {name.source, 0};
  return {name.source.substr(0, colon), static_cast<std::uint32_t>(line)};
}

ById<QueueId, GpuId> gpus_of_queues(const Capture& capture) {
  std::map<std::string_view, GpuId> known;
  ById<QueueId, GpuId> gpus;
  for (const Queue& queue : capture.queues) {
    const auto own = static_cast<GpuId>(gpus.size());
    gpus.add(queue.gpu.empty() ? own : known.try_emplace(queue.gpu, own).first->second);
  }
  return gpus;
}

Api main_api(const Capture& capture) {
  const auto rank = [&](Api api) {
    int best = api == Api::vulkan && uses_vulkan(capture) ? 1 : 0;
    for (const Name& name : capture.names) {
      if (name.category == calls_of(api)) best = std::max(best, name.traits.present ? 3 : name.traits.gpu_work ? 2 : 0);
    }
    return best;
  };
  return rank(Api::vulkan) > rank(Api::opengl) ? Api::vulkan : Api::opengl;
}

}  // namespace frametap::inline model
