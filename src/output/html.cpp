// The html format: a bare table, in which text has the class "t".
#include "base/text.h"
#include "output/writers.h"

namespace frametap::inline output {

std::string html_escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    const std::size_t at = std::string_view("&<>\"'").find(c);
    constexpr const char* entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    at != std::string_view::npos ? result += entities[at] : result += c;
  }
  return result;
}

void write_html(Table& table, const Format& format, std::FILE* out) {
  const auto cell = [](const char* tag, const Column& column, const std::string& text) {
    return std::string("<") + tag + (column.quantity == Quantity::text ? " class=\"t\">" : ">") + html_escaped(text) +
           "</" + tag + ">";
  };
  std::string line = "<table>\n<thead><tr>";
  for (const Column& column : table.columns) line += cell("th", column, heading(column, table.unit));
  put(line + "</tr></thead>\n<tbody>\n", out);
  for (Row row; table.next_row(row);) {
    line = "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i)
      line += cell("td", table.columns[i], readable_text(row[i], table.columns[i], table.unit, format));
    put(line + "</tr>\n", out);
  }
  put("</tbody>\n</table>\n", out);
}

}  // namespace frametap::inline output
