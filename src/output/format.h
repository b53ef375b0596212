// The output formats, their options, and writing a table in one.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/table.h"

namespace frametap::inline output {

struct Format;

struct FormatKind {
  std::string_view name;
  std::string_view extension;
  bool is_for_people;  ///< Titles and notes may stand beside the table.
  void (*write)(Table&, const Format&, std::FILE*);
  std::vector<std::string> options;
  std::string_view help;
};

struct Format {
  const FormatKind* kind = nullptr;
  bool header = true;
  bool limit_width = true;
  bool caps_rows = true;  ///< On a terminal, in a format for people.
  bool group_digits = true;
  bool escape = false;
  bool has_types = false;
  std::vector<std::optional<std::size_t>> widths;  ///< By column. None is automatic, and 0 hides.
  std::optional<TimeUnit> unit;
};

const std::vector<FormatKind>& all_formats();
const FormatKind& find_format(std::string_view name);

/// Takes NAME[:OPTION...], such as csv:nohdr:time=ms.
Format parse_format(std::string_view text);

/// Writes all of the table's rows, and returns what must be said beside them: its caveats, and its notes if any
/// cell was not measured.
std::vector<std::string> write_table(Table table, const Format& format, std::FILE* out);

}  // namespace frametap::inline output
