#include "recorder/annotations/names.h"

#include "recorder/core/frame_end.h"
#include "recorder/core/shared_parts.h"
#include "recorder/core/strings.h"

namespace frametap::recorder {

constinit std::atomic<wire::AnnotationNames::Place*> name_table{nullptr};

namespace {

using wire::Annotation;
using wire::AnnotationNames;

constexpr std::uint32_t most_probes = 256;

std::uint32_t length_of(const char* text) {
  std::uint32_t length = 0;
  while (length < wire::max_label_bytes && text[length] != '\0') ++length;
  return length;
}

Token bits_for(const NewName& name) {
  if (name.kind == Annotation::counter || name.kind == Annotation::nvtx_text) return 0;
  const wire::Settings& settings = recording.settings;
  const bool is_nvtx = name.kind != Annotation::zone && name.kind < Annotation::counter;
  const wire::Label text = wire::label_of(name.text, length_of(name.text));
  const wire::Label domain = wire::label_of(name.source, length_of(name.source));
  // As reports print it, too.
  const wire::Label with_domain = wire::label_of(name.text, length_of(name.text), wire::label_of(":", 1, domain));
  const bool ends_frame = text == settings.frame_marker || (is_nvtx && with_domain == settings.frame_marker);
  if (ends_frame && !name.is_python_function) marker_is_annotated = true;
  const bool is_in_domain = settings.capture_domain == 0 || !is_nvtx || domain == settings.capture_domain;
  const bool is_capture_range = name.kind < Annotation::mark && ((text == settings.capture_range && is_in_domain) ||
                                                                 (is_nvtx && with_domain == settings.capture_range));
  return (ends_frame ? token::ends_frame : 0) | (is_capture_range ? token::is_capture_range : 0) |
         (is_nvtx && settings.trace_nvtx == 0 ? token::is_not_traced : 0);
}

/// Null unless there are `size` bytes from there on. A part of the shared memory may be followed by anything.
char* texts_at(std::uint32_t start, std::size_t size) {
  const std::size_t offset = wire::offset_of_texts + start;
  const bool fits = start < AnnotationNames::text_bytes && offset + size <= wire::parts[wire::part_at(offset)].end;
  return fits ? static_cast<char*>(shared_at(offset)) : nullptr;
}

/// As much as is read of a text whose end another process has overwritten.
constexpr std::size_t longest_read = wire::max_label_bytes + 8;

/// Returns where its head ends, or 0 if there is no room.
std::uint32_t write_text(const NewName& name) {
  AnnotationNames::Totals& totals = recording.header->annotation_totals;
  const wire::AnnotationName head{name.kind, name.line, length_of(name.text), length_of(name.source)};
  const std::uint32_t size = sizeof head + head.text_length + head.source_length + 2;
  std::uint32_t start = totals.used_bytes.load();
  for (std::uint32_t seen = start;; start = seen) {
    if (totals.count.load() >= AnnotationNames::most_names || seen >= AnnotationNames::text_bytes) return 0;
    const std::size_t part_end = wire::parts[wire::part_at(wire::offset_of_texts + seen)].end - wire::offset_of_texts;
    if (start + size + longest_read > part_end) start = static_cast<std::uint32_t>(part_end);
    if (texts_at(start, size + longest_read) == nullptr) return 0;
    if (totals.used_bytes.compare_exchange_weak(seen, start + size)) break;
  }
  char* text = texts_at(start, size) + sizeof head;
  copy_bytes(text - sizeof head, &head, sizeof head);
  copy_bytes(text, name.text, head.text_length);
  copy_bytes(text + head.text_length + 1, name.source, head.source_length);
  return start + sizeof head;
}

}  // namespace

Token add_name(std::uint64_t hash, const NewName& name) {
  auto* table = static_cast<AnnotationNames::Place*>(shared_at(wire::offset_of_names));
  if (table != name_table.load(std::memory_order_relaxed) && table != nullptr) name_table = table;
  std::uint32_t text = 0;
  for (std::uint32_t probe = 0; probe < most_probes && table != nullptr; ++probe) {
    const auto index = static_cast<std::uint32_t>((hash + probe) & token::place);
    if (index < wire::annotation_kinds) continue;
    AnnotationNames::Place& place = table[index];
    std::uint64_t found = place.hash.load();
    if (found == 0) {
      text = text != 0 ? text : write_text(name);
      if (text == 0) break;
      const Token token = index | bits_for(name);
      if (place.hash.compare_exchange_strong(found, hash)) {
        place.token = token;
        place.text.store(text, std::memory_order_release);
        ++recording.header->annotation_totals.count;
        return token;
      }
    }
    // If another thread is between its two stores, this one takes the next place. The collector merges the two.
    if (found == hash && place.text.load(std::memory_order_acquire) != 0) return place.token;
  }
  return static_cast<Token>(name.kind) | bits_for(name);
}

const char* text_of(Token name) {
  const AnnotationNames::Place* table = name_table.load();
  const std::uint32_t start = table != nullptr ? table[name & token::place].text.load(std::memory_order_acquire) : 0;
  const char* text = start != 0 ? texts_at(start, longest_read) : nullptr;
  return text != nullptr ? text : "(other names)";
}

}  // namespace frametap::recorder
