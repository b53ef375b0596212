// Reads a text file line by line as UTF-8, whatever byte-order mark and line ends it was saved with.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "import/text/encoding.h"

namespace frametap::text {

/// Whether a file that starts so may be text.
bool may_be_text(Bytes start);

/// A power cut can leave blocks of these in a file, in place of what had not yet reached the disk.
inline constexpr std::string_view zero_block{"\0\0\0\0\0\0\0\0", 8};
inline constexpr char zero_block_words[] =
    "it has a block of zero bytes, as a power cut leaves, so part of the file is lost. Remove that line to read the "
    "rest.";

/// For a name that is not UTF-8, which is what Windows' spreadsheets save by default.
std::string from_windows_1252(std::string_view bytes);

class Lines {
 public:
  /// Starts at the file's beginning, and does not move its offset. The file must outlive it.
  Lines(const Descriptor& file, std::string path, std::size_t longest = 1 << 20);

  /// The line lasts until the next call. Of one that is too long, the start is given.
  bool next(std::string_view& line);

  /// These describe the latest line.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] bool is_too_long() const { return is_too_long_; }
  [[nodiscard]] bool lacks_end() const { return lacks_end_; }

 private:
  bool read_more();
  void skip_to_line_end();

  const Descriptor& file_;
  std::string path_;
  std::size_t longest_;
  std::optional<Converter> from_utf16_;
  std::uint64_t offset_ = 0;
  std::string buffer_;
  std::size_t at_ = 0;
  std::uint64_t number_ = 0;
  bool is_too_long_ = false;
  bool lacks_end_ = false;
  bool follows_return_ = false;
};

/// The whole file, with a line feed after each line. Fails past `most` bytes.
std::string read_all(const Descriptor& file, const std::string& path, std::size_t most);

}  // namespace frametap::text
