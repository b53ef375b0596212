// A writer for each format, and the text of headings and numbers that they share.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "base/table.h"
#include "output/format.h"

namespace frametap::inline output {

void write_columns(Table& table, const Format& format, std::FILE* out);
void write_boxed(Table& table, const Format& format, std::FILE* out);
void write_csv(Table& table, const Format& format, std::FILE* out);
void write_tsv(Table& table, const Format& format, std::FILE* out);
void write_json(Table& table, const Format& format, std::FILE* out);
void write_markdown(Table& table, const Format& format, std::FILE* out);
void write_html(Table& table, const Format& format, std::FILE* out);

/// The column's name with its unit: "Avg (ns)".
std::string heading(const Column& column, const TimeUnit& unit);

/// A cell that holds a number, with its column's decimals. Ties round up, as they do in nsys.
std::string number_text(const Cell& cell, const Column& column, const TimeUnit& unit);

/// Any cell, for people: grouped digits, n/a, and no control characters.
std::string readable_text(const Cell& cell, const Column& column, const TimeUnit& unit, const Format& format);

/// Keeps text from becoming a cell boundary, emphasis, a link, code or HTML.
std::string markdown_escaped(std::string_view text);

/// For an element or an attribute. Control characters are spelt out.
std::string html_escaped(std::string_view text);

inline void put(std::string_view text, std::FILE* out) { std::fwrite(text.data(), 1, text.size(), out); }

}  // namespace frametap::inline output
