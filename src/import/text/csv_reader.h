// A table in a text file, as its tool wrote it or as a spreadsheet saved it again.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "import/text/lines.h"

namespace frametap::text {

struct Header {
  std::string separator;
  std::vector<std::string> names;
  std::vector<std::string> keys;  ///< The names in lower case, with letters and digits alone.
  std::uint64_t line = 0;
  bool is_padded = false;  ///< It ended with empty cells, as it does once a spreadsheet has met a longer row.
  std::vector<std::vector<std::string>> above;  ///< The rows before it.

  /// The first of these that it has.
  [[nodiscard]] std::optional<std::size_t> find(std::initializer_list<std::string_view> wanted) const;
};

/// The first line near the top that `accepts` takes. The separator is guessed if it is empty.
std::optional<Header> find_header(const Descriptor& file, const std::string& path, const std::string& separator,
                                  const std::function<bool(const Header&)>& accepts);

class CsvReader {
 public:
  using Column = std::optional<std::size_t>;
  using Keys = std::initializer_list<std::string_view>;
  enum class Kind {
    word,
    number,
    sure_number,  ///< One that every row has.
    free_text,    ///< It may hold the separator without quotes. The columns of numbers then show where it ends.
  };

  CsvReader(const Descriptor& file, const std::string& path, Header header);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Before the first row. `column` may find none, where `required` fails.
  Column column(Kind kind, Keys keys);
  Column required(Kind kind, const std::string& name);

  /// Passes over blank rows.
  bool next_row();
  /// Whether the file ends inside this row, which a tool that is killed leaves.
  [[nodiscard]] bool is_cut() const { return is_cut_; }

  /// A column that is not there is empty in every row.
  [[nodiscard]] std::string_view cell(Column column) const { return column ? cells_[*column] : ""; }
  /// Valid UTF-8, without the apostrophe that keeps a spreadsheet from running it.
  [[nodiscard]] std::string text(Column column) const;
  /// These fail on a cell that holds something else.
  [[nodiscard]] std::optional<double> number(Column column, bool is_whole = false) const;
  [[nodiscard]] std::int64_t whole(Column column) const;
  /// `unit` is the cell's, in nanoseconds.
  [[nodiscard]] std::optional<Nanoseconds> time(Column column, double unit) const;

  /// Fails with the file and the line.
  [[noreturn]] void refuse(const std::string& why) const;

 private:
  void find_decimal_mark(const Descriptor& file);
  bool read_record();
  void fit_cells();
  bool fits(std::size_t column, std::size_t cell, std::vector<std::size_t>& widths) const;

  std::string path_;
  Header header_;
  Lines lines_;
  std::vector<Kind> kinds_;
  std::optional<char> decimal_mark_;
  std::uint64_t line_ = 0;
  bool is_cut_ = false;
  std::size_t surplus_ = 0;  ///< How many more cells the row has than the header.
  std::string record_;
  std::string unquoted_;
  std::string joined_;
  std::vector<std::string_view> cells_;
};

}  // namespace frametap::text
