// The parts that both pages have. Words and tables are HTML, and a script draws the charts from JSON.
#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>

#include "base/table.h"

namespace frametap::inline page {

/// It escapes all the text that it is given.
class Page {
 public:
  enum class Kind { run, comparison };

  struct Tile {
    std::string label;
    std::string value;
    std::string note;
  };

  /// `tone` is a class in the style sheet.
  Page(std::FILE* out, Kind kind, const std::string& subject, const std::string& verdict, std::string_view tone);

  void add_lead(const std::string& text);
  void add_warning(const std::string& text);
  void add_note(const std::string& text);
  void add_tiles(const std::vector<Tile>& tiles);
  /// An empty place, which the script fills.
  void add_chart(std::string_view id);

  void begin_tables();
  /// It has the first rows, as many as fit the page's budget. `command` is what prints them all.
  void add_table(std::string_view id, const std::string& title, Table table, const std::string& command);

  /// How many bytes of data would fit in the page with these, once it has its tables.
  [[nodiscard]] std::size_t room_beside(const nlohmann::json& data) const;
  void finish(const nlohmann::json& data);

 private:
  void add_paragraph(std::string_view style, const std::string& text);

  std::FILE* out_;
  Kind kind_;
  static constexpr std::size_t table_bytes = 700 << 10;
  std::size_t table_bytes_left_ = table_bytes;
};

}  // namespace frametap::inline page
