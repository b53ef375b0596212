#include "model/capture.h"

#include "base/text.h"
#include "model/apis.h"

namespace frametap {

std::pair<std::string, std::uint32_t> file_and_line(const Name& name) {
  // What has no source file goes by its API.
  if (name.category != Category::zone && name.category != Category::zone_gpu) return {trace_value_of(name.category), 0};
  const std::size_t colon = name.source.rfind(':');
  const std::int64_t line = colon != std::string::npos ? parse_integer(name.source.substr(colon + 1)).value_or(-1) : -1;
  if (line < 0 || line > UINT32_MAX) return {name.source, 0};
  return {name.source.substr(0, colon), static_cast<std::uint32_t>(line)};
}

}  // namespace frametap
