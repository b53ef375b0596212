// The json format, written row by row. Numbers keep the digits that the other formats show.
#include "base/text.h"
#include "output/writers.h"

namespace frametap::inline output {

void write_json(Table& table, const Format& format, std::FILE* out) {
  std::vector<std::string> keys;
  for (const Column& column : table.columns) {
    keys.push_back((keys.empty() ? "{" : ", ") + json_quoted(heading(column, table.unit)) + ": ");
  }
  if (format.has_types) {
    std::vector<std::string> types;
    for (const Column& column : table.columns) {
      const bool is_whole = column.quantity == Quantity::id || column.quantity == Quantity::count ||
                            (column.quantity == Quantity::time && table.unit.decimals == 0);
      types.push_back(fmt::format(R"({}: "{}")", json_quoted(heading(column, table.unit)),
                                  column.quantity == Quantity::text ? "text"
                                  : is_whole                        ? "integer"
                                                                    : "real"));
    }
    put(fmt::format(R"({{"columns": {{{}}}, "rows": )", join(types, ", ")), out);
  }
  bool is_first = true;
  for (Row row; table.next_row(row); is_first = false) {
    std::string line = is_first ? "[\n  " : ",\n  ";
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += keys[i];
      if (const auto* text = std::get_if<std::string>(&row[i])) {
        line += json_quoted(*text);
      } else {
        line +=
            std::holds_alternative<NotMeasured>(row[i]) ? "null" : number_text(row[i], table.columns[i], table.unit);
      }
    }
    put(line + '}', out);
  }
  put(is_first ? "[]\n" : "\n]\n", out);
  if (format.has_types) put("}\n", out);
}

}  // namespace frametap::inline output
