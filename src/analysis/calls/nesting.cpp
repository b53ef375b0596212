#include "analysis/calls/nesting.h"

#include <utility>

namespace frametap::inline analysis {

NestedRanges::NestedRanges(const CaptureReader& reader, Category category)
    : timeline_(reader.spans(), [&names = reader.capture().names, category](ThreadId, NameId name, Nanoseconds) {
        return names[name].category == category;
      }) {
  std::map<std::string_view, std::uint32_t> numbers;
  for (const Name& name : reader.capture().names) {
    domains_.add(is_nvtx(name.category) ? numbers.try_emplace(name.source, numbers.size()).first->second : 0);
  }
}

const std::vector<NestedRanges::Range>* NestedRanges::next() {
  const std::optional<Span> span = timeline_.next();
  if (!span) return nullptr;
  std::vector<Range>& path = paths_[{span->thread, domains_[span->name]}];
  // One that ends after the range it began in, as a coroutine's does, is not inside that.
  while (!path.empty() && (!ends_within(*span, path.back().span.end()) ||
                           (path.back().span.end() == span->start && path.back().span.start < span->start)))
    path.pop_back();
  path.push_back({*span, ++count_});
  return &path;
}

}  // namespace frametap::inline analysis
