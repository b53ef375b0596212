// A trace's text, from a file that may be gzipped or in UTF-16, as the stream that RapidJSON reads.
#pragma once

#include <zlib.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "import/text/encoding.h"

namespace frametap::chrome {

bool is_gzipped(Bytes start);

class Input {
 public:
  /// Starts at the file's beginning.
  Input(const Descriptor& file, std::string path);

  /// The next part, which is empty at the end. Control characters are blanks in it: they are that between values, and
  /// PyTorch leaves them unescaped in names.
  std::string_view read();

  /// Whether gzip's data broke off, or failed its check.
  [[nodiscard]] bool is_broken() const { return is_broken_; }
  /// The line of a place in the latest part.
  [[nodiscard]] std::uint64_t line_at(std::size_t place) const;

  /// It is off while it is not yet known whether the file is a trace at all.
  bool refuses_zeros = false;

 private:
  std::size_t read_bytes(char* into, std::size_t room);
  bool read_text();
  void mend_escapes(bool is_last);

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::optional<text::Converter> from_utf16_;
  std::string raw_;        ///< UTF-16 that is not yet converted.
  std::string held_back_;  ///< The start of an escape that the latest part would have split.
  std::string part_;
  std::string unchanged_;
  std::uint64_t lines_before_ = 0;
  bool is_in_zeros_ = false;
  bool is_first_ = true;
  bool is_broken_ = false;
};

}  // namespace frametap::chrome
