// Several tables on one stream, each under its title, in a form that suits their format.
#pragma once

#include <cstdio>
#include <string_view>

#include "output/format.h"

namespace frametap::inline output {

class Document {
 public:
  /// If `holds_several` is false, a table in a format for programs is written with nothing around it. Otherwise JSON
  /// tables become one object, keyed by name.
  Document(std::FILE* out, bool holds_several) : out_(out), holds_several_(holds_several) {}

  /// Returns the notes that apply, and the caveats, if the format has no place for them.
  std::vector<std::string> add(std::string_view name, std::string_view title, Table table, const Format& format);
  void finish();

 private:
  std::FILE* out_;
  bool holds_several_;
  bool in_json_object_ = false;
};

}  // namespace frametap::inline output
