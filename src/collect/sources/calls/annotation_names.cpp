#include "collect/sources/calls/annotation_names.h"
#include "import/events/traits.h"
#include "model/cuda_names.h"
#include "model/diagnostics.h"

#include <fmt/format.h>

#include <cstring>

namespace frametap::inline collect {
namespace {

/// In the order of wire::Annotation.
constexpr Category categories[] = {category::zone,       category::nvtx_push_pop, category::nvtx_start_end,
                                   category::nvtx_mark,  category::counter,       category::other,
                                   category::cuda,       calls_of(Api::opencl),   calls_of(Api::nvvideo),
                                   calls_of(Api::mpi),   calls_of(Api::openmp),   ranges_of(Api::openacc),
                                   ranges_of(Api::v4l2), ranges_of(Api::openmp)};
static_assert(std::size(categories) == wire::annotation_kinds);

std::optional<Name> name_at(const wire::AnnotationNames& shared, std::uint32_t place) {
  if (place < std::size(categories)) return Name{"(other names)", categories[place]};
  const std::size_t text = shared.table[place].text.load(std::memory_order_acquire);
  wire::AnnotationName head{};
  if (text < sizeof head || text > sizeof shared.texts) return std::nullopt;
  std::memcpy(&head, shared.texts + text - sizeof head, sizeof head);
  const auto kind = static_cast<std::size_t>(head.kind);
  if (kind >= std::size(categories) || std::max(head.text_length, head.source_length) > wire::max_label_bytes ||
      text + head.text_length + head.source_length + 1 > sizeof shared.texts) {
    return std::nullopt;
  }
  std::string source(shared.texts + text + head.text_length + 1, head.source_length);
  if (head.line != 0) source += fmt::format(":{}", head.line);
  return Name{{shared.texts + text, head.text_length}, categories[kind], {}, source};
}

}  // namespace

NameId AnnotationNames::read(std::uint32_t place) {
  std::optional<Name> name = place < wire::AnnotationNames::places ? name_at(shared_, place) : std::nullopt;
  if (!name || name->category == category::other) return no_name;
  if (name->category == category::cuda) name->text = cuda_function(name->text);
  if (is_call(name->category)) name->traits = traits_of_library_call(name->text, name->category);
  if (place < wire::annotation_kinds) target_.findings.add(diagnostics::too_many_annotation_names);
  const auto [entry, is_new] = by_text_.try_emplace({name->category, name->text, name->source});
  if (is_new) entry->second = target_.builder.define(*name);
  if (name->category == category::counter) counters_.insert(entry->second);
  if (name->traits.gpu_work) launchers_.insert(entry->second);
  known_.resize(wire::AnnotationNames::places, no_name);
  return known_[place] = entry->second;
}

std::vector<std::string> AnnotationNames::texts() const {
  std::vector<std::string> all;
  for (const auto& [name, id] : by_text_) {
    if (std::get<Category>(name) != category::counter) all.push_back(std::get<1>(name));
  }
  return all;
}

std::string AnnotationNames::text_at(std::uint32_t place) {
  const NameId name = place < wire::AnnotationNames::places ? at(place) : no_name;
  const auto found = std::ranges::find_if(by_text_, [name](const auto& entry) { return entry.second == name; });
  return found != by_text_.end() ? std::get<1>(found->first) : "";
}

}  // namespace frametap::inline collect
