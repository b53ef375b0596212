// Turns text in the other encodings that people save it in into UTF-8.
#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

namespace frametap::text {

/// The encoding that a file's byte-order mark gives, or null if it has no mark of UTF-16.
const char* utf16_order(Bytes start);

class Converter {
 public:
  explicit Converter(const char* encoding);

  /// Appends as much as is valid, and returns how many bytes that took.
  std::size_t append(std::string_view bytes, std::string& text) const;

 private:
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
};

}  // namespace frametap::text
