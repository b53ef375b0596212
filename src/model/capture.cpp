#include "model/capture.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/secrets.h"
#include "base/text.h"
#include "model/apis.h"

namespace frametap::inline model {

namespace {

constexpr std::string_view category_names[] = {"opengl",
                                               "opengl_range",
                                               "opengl_gpu",
                                               "opengl_gpu_range",
                                               "vulkan",
                                               "vulkan_range",
                                               "vulkan_gpu",
                                               "vulkan_gpu_range",
                                               "os",
                                               "wake_up",
                                               "zone",
                                               "zone_gpu",
                                               "nvtx_push_pop",
                                               "nvtx_start_end",
                                               "nvtx_mark",
                                               "counter",
                                               "memory",
                                               "memory_detail",
                                               "profiler",
                                               "cuda",
                                               "cuda_kernel",
                                               "cuda_memory",
                                               "syscall",
                                               "mpi",
                                               "openmp",
                                               "openacc",
                                               "nvvideo",
                                               "dx11_range",
                                               "dx12_range",
                                               "dx12_gpu_range",
                                               "other"};
static_assert(std::size(category_names) == static_cast<std::size_t>(Category::other) + 1);

}  // namespace

std::string_view name_of(Category category) { return category_names[static_cast<std::size_t>(category)]; }

Category category_named(std::string_view name) {
  return static_cast<Category>(std::find(std::begin(category_names), std::end(category_names) - 1, name) -
                               std::begin(category_names));
}

Nanoseconds Capture::origin() const { return Nanoseconds(parse_integer(fact(fact::origin)).value_or(0)); }

std::pair<std::string, std::uint32_t> file_and_line(const Name& name) {
  // What has no source file goes by its API.
  if (name.category != Category::zone && name.category != Category::zone_gpu) return {trace_value_of(name.category), 0};
  const std::size_t colon = name.source.rfind(':');
  const std::int64_t line = colon != std::string::npos ? parse_integer(name.source.substr(colon + 1)).value_or(-1) : -1;
  if (line < 0 || line > UINT32_MAX) return {name.source, 0};
  return {name.source.substr(0, colon), static_cast<std::uint32_t>(line)};
}

std::string UnfinishedFrame::as_fact() const {
  return join(
      {std::to_string(index_of(stream)), std::to_string(time.count()), printable(cause), printable(whereabouts)}, "\t");
}

std::optional<UnfinishedFrame> Capture::unfinished_frame() const {
  const std::vector<std::string> fields = split(fact(fact::unfinished_frame), '\t');
  if (fields.size() < 4) return std::nullopt;
  const std::int64_t stream = parse_integer(fields[0]).value_or(-1);
  const Nanoseconds time(parse_integer(fields[1]).value_or(0));
  if (stream < 0 || stream >= std::ssize(streams) || time <= Nanoseconds{} || time > std::chrono::years(1))
    return std::nullopt;
  return UnfinishedFrame{static_cast<StreamId>(stream), time, fields[2], fields[3]};
}

std::string Stop::as_fact() const { return fmt::format("{} {} {};", pid, begin.count(), end.count()); }

std::vector<Stop> Capture::stops() const {
  std::vector<Stop> all;
  for (const std::string& text : split(fact(fact::stops), ';')) {
    std::vector<std::int64_t> numbers;
    for (const std::string& word : split(text, ' '))
      numbers.push_back(std::clamp<std::int64_t>(parse_integer(word).value_or(0), 0, std::int64_t{1} << 60));
    if (numbers.size() == 3) all.push_back({numbers[0], Nanoseconds(numbers[1]), Nanoseconds(numbers[2])});
  }
  return all;
}

void hide_secrets(RunInfo& run) {
  run.command = without_secrets(std::move(run.command));
  for (auto& [name, value] : run.environment) value = without_secrets(value);
  for (const char* key : {fact::child_args, fact::parameters, fact::start_on_output, fact::stop_on_output}) {
    if (run.facts.contains(key)) run.facts[key] = without_secrets(run.facts[key]);
  }
  static const RE2 user_and_host(R"(, User: [^,]*|^User: [^,]*(, )?)");
  if (run.facts.contains(fact::system)) RE2::GlobalReplace(&run.facts[fact::system], user_and_host, "");
}

}  // namespace frametap::inline model
