#include "output/document.h"

#include <fmt/format.h>

#include "output/writers.h"

namespace frametap::inline output {

std::vector<std::string> Document::add(std::string_view name, std::string_view title, Table table,
                                       const Format& format) {
  const FormatKind& kind = *format.kind;
  const bool is_markdown = kind.write == write_markdown;
  if (kind.write == write_json && holds_several_) {
    put(fmt::format("{}\"{}\": ", in_json_object_ ? "," : "{", name), out_);
    in_json_object_ = true;
  } else {
    finish();
    if (is_markdown) {
      put(fmt::format("\n### {} (`{}`)\n\n", title, name), out_);
    } else if (kind.write == write_html && holds_several_) {
      put(fmt::format("<h3>{} ({})</h3>\n", title, name), out_);
    } else if (kind.is_for_people || holds_several_) {
      put(fmt::format("\n ** {} ({}):\n\n", title, name), out_);
    }
  }

  std::vector<std::string> notes = write_table(std::move(table), format, out_);
  if (notes.empty() || !kind.is_for_people) return notes;
  put("\n", out_);
  for (const std::string& note : notes) put(fmt::format("{} {}\n", is_markdown ? "-" : "", note), out_);
  return {};
}

void Document::finish() {
  if (in_json_object_) put("}\n", out_);
  in_json_object_ = false;
}

}  // namespace frametap::inline output
