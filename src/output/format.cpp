#include "output/format.h"

#include <unistd.h>
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "output/writers.h"

namespace frametap::inline output {
namespace {

constexpr std::int64_t widest_column = 1000;

void apply_option(const std::string& option, Format& format) {
  const std::vector<std::string>& known = format.kind->options;
  const auto has = [&](std::string_view name) { return std::find(known.begin(), known.end(), name) != known.end(); };
  const std::optional<std::int64_t> width = parse_integer(option);
  if (option.starts_with("time=")) {
    format.unit = parse_time_unit(option.substr(5));
  } else if (has("WIDTH") && option == ".") {
    format.widths.emplace_back();
  } else if (has("WIDTH") && width && *width >= 0 && *width <= widest_column) {
    format.widths.emplace_back(*width);
  } else if (has(option) && option != "WIDTH") {
    format.header = format.header && option != "nohdr";
    format.limit_width = format.limit_width && option != "nolimit";
    format.group_digits = format.group_digits && option != "nofmt";
    format.escape = format.escape || option == "esc";
    format.has_types = format.has_types || option == "types";
  } else {
    fail("the {0} format has no option '{1}'.{2} `frametap stats --help-formats {0}` lists them.", format.kind->name,
         option, suggestion(option, known));
  }
}

}  // namespace

const std::vector<FormatKind>& all_formats() {
  static const std::vector<FormatKind> formats = {
      {"column", "txt", true, write_columns, {"nohdr", "nolimit", "nofmt", "WIDTH"}, "Aligned columns"},
      {"table", "txt", true, write_boxed, {"nohdr", "nolimit", "nofmt", "WIDTH"}, "Aligned columns in a box"},
      {"csv", "csv", false, write_csv, {"nohdr"}, "Comma-separated values"},
      {"tsv", "tsv", false, write_tsv, {"nohdr", "esc"}, "Tab-separated values"},
      {"json", "json", false, write_json, {"types"}, "An array of objects, keyed by column"},
      {"markdown", "md", true, write_markdown, {"nofmt"}, "A Markdown table"},
      {"html", "html", false, write_html, {"nofmt"}, "An HTML table, with no page around it"},
  };
  return formats;
}

const FormatKind& find_format(std::string_view name) {
  std::vector<std::string> known;
  for (const FormatKind& kind : all_formats()) {
    if (kind.name == name || (kind.name == "html" && name == "htable")) return kind;
    known.emplace_back(kind.name);
  }
  fail("there is no format named '{}'.{} The formats are {}.", name, suggestion(name, known), join(known, ", "));
}

Format parse_format(std::string_view text) {
  const std::vector<std::string> parts = split(text, ':');
  Format format{&find_format(parts.front())};
  for (std::size_t i = 1; i < parts.size(); ++i) apply_option(parts[i], format);
  return format;
}

std::vector<std::string> write_table(Table table, const Format& format, std::FILE* out) {
  bool any_not_measured = false;
  table.unit = format.unit.value_or(table.unit);
  constexpr std::uint64_t most_rows_on_terminal = 200;
  const bool is_capped =
      format.caps_rows && format.limit_width && format.kind->is_for_people && isatty(fileno(out)) != 0;
  std::uint64_t count = 0;
  table.next_row = [&, rows = std::move(table.next_row)](Row& row) {
    // A trace is not worth finishing for a full disk.
    if (std::ferror(out) != 0 || !rows(row)) return false;
    if (is_capped && ++count > most_rows_on_terminal) return false;
    for (const Cell& cell : row) any_not_measured = any_not_measured || std::holds_alternative<NotMeasured>(cell);
    return true;
  };
  format.kind->write(table, format, out);
  if (count > most_rows_on_terminal)
    put(fmt::format("\n These are the first {} rows. To see the rest, pipe the output into less or into a file.\n",
                    most_rows_on_terminal),
        out);
  std::vector<std::string> messages = any_not_measured ? table.notes : std::vector<std::string>();
  messages.insert(messages.end(), table.caveats.begin(), table.caveats.end());
  return messages;
}

}  // namespace frametap::inline output
