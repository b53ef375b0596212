#include "page/page.h"

#include <fmt/format.h>

#include "base/text.h"
#include "output/writers.h"

namespace frametap::inline page {
namespace {

#include "assets.inc"

constexpr std::uint64_t most_table_rows = 1000;
constexpr std::uint64_t least_table_rows = 25;
constexpr std::size_t longest_cell = 400;

/// Nothing can be loaded, whatever a name in the capture holds.
constexpr char page_start[] = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{0}: {1}</title>
<style>
{3}</style>
</head>
<body>
<main>
<p class="subject">{1}</p>
<h1 class="{2}">{0}</h1>
)";

/// In JSON, "<" can only be in a string. Without it, nothing can end the script or begin a comment.
std::string as_script(const nlohmann::json& data) {
  return join(split(data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), '<'), "\\u003c");
}

}  // namespace

Page::Page(std::FILE* out, Kind kind, const std::string& subject, const std::string& verdict, std::string_view tone)
    : out_(out), kind_(kind) {
  put(fmt::format(page_start, html_escaped(verdict), html_escaped(shortened(subject, longest_cell)), tone, page_css),
      out_);
}

void Page::add_paragraph(std::string_view style, const std::string& text) {
  put(fmt::format("<p class=\"{}\">{}</p>\n", style, html_escaped(shortened(text, 2000))), out_);
}

void Page::add_lead(const std::string& text) { add_paragraph("lead", text); }
void Page::add_warning(const std::string& text) { add_paragraph("warning", "Warning: " + text); }
void Page::add_note(const std::string& text) { add_paragraph("note", text); }

void Page::add_tiles(const std::vector<Tile>& tiles) {
  put("<dl class=\"tiles\">\n", out_);
  for (const auto& [label, value, note] : tiles)
    put(fmt::format("<div><dt>{}</dt><dd>{} <small>{}</small></dd></div>\n", html_escaped(label), html_escaped(value),
                    html_escaped(note)),
        out_);
  put("</dl>\n", out_);
}

void Page::add_chart(std::string_view id) { put(fmt::format("<section id=\"{}\"></section>\n", id), out_); }

void Page::begin_tables() {
  put(R"(<div id="search"><h2>Tables</h2><input type="search" placeholder="Search all tables" aria-label="Search all tables"></div>)"
      "\n",
      out_);
}

void Page::add_table(std::string_view id, const std::string& title, Table table, const std::string& command) {
  if (!has_rows(table.next_row)) return;
  put(fmt::format("<section class=\"table\" id=\"{}\">\n<h3>{}</h3>\n<div class=\"scroll\">\n", id,
                  html_escaped(title)),
      out_);
  std::uint64_t shown = 0;
  bool has_more = false;
  // One table leaves room for those after it.
  std::size_t room = table_bytes_left_ / 3;
  table.next_row = [&, rows = std::move(table.next_row)](Row& row) {
    if (!rows(row)) return false;
    has_more = shown == most_table_rows || (room == 0 && shown >= least_table_rows && id != "summary");
    if (has_more) return false;
    for (Cell& cell : row) {
      auto* text = std::get_if<std::string>(&cell);
      if (text != nullptr) *text = shortened(*text, id == "summary" ? 5 * longest_cell : longest_cell);
      const std::size_t bytes = 20 + (text != nullptr ? html_escaped(*text).size() : 0);
      room -= std::min(room, bytes);
      table_bytes_left_ -= std::min(table_bytes_left_, bytes);
    }
    return ++shown, true;
  };
  const std::vector<std::string> notes = write_table(std::move(table), parse_format("html"), out_);
  put("</div>\n", out_);
  if (has_more) add_note(fmt::format("These are the first {}. For all of them: {}", counted(shown, "row"), command));
  for (const std::string& note : notes) add_note(note);
  put("</section>\n", out_);
}

std::size_t Page::room_beside(const nlohmann::json& data) const {
  constexpr std::size_t page_bytes = 6'000'000, words_and_scripts = 250'000, least_room = 500'000;
  const std::size_t used = words_and_scripts + table_bytes - table_bytes_left_ + as_script(data).size();
  return std::max(page_bytes, used + least_room) - used;
}

void Page::finish(const nlohmann::json& data) {
  const std::string text = as_script(data);
  put(fmt::format("<footer>frametap {}</footer>\n</main>\n<script id=\"data\" type=\"application/json\">{}</script>\n"
                  "<script>\n'use strict';\n{}{}{}",
                  FRAMETAP_VERSION, text, drawing_js, tables_js, flames_js),
      out_);
  if (kind_ == Kind::run) {
    for (const std::string_view script :
         {frames_js, timeline_js, tracks_js, track_drawing_js, track_details_js, track_controls_js, run_js})
      put(script, out_);
  } else {
    put(comparison_js, out_);
  }
  put("</script>\n</body>\n</html>\n", out_);
}

}  // namespace frametap::inline page
