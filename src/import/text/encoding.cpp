#include "import/text/encoding.h"

#include "base/error.h"

namespace frametap::text {

const char* utf16_order(Bytes start) {
  if (start.size() < 2) return nullptr;
  return start[0] == 0xFF && start[1] == 0xFE   ? "UTF-16LE"
         : start[0] == 0xFE && start[1] == 0xFF ? "UTF-16BE"
                                                : nullptr;
}

Converter::Converter(const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail("this system's iconv cannot read {}.", encoding);
  converter_.reset(converter);
}

std::size_t Converter::append(std::string_view bytes, std::string& text) const {
  const std::size_t before = text.size();
  std::size_t left = bytes.size();
  std::size_t room = 3 * left;
  text.resize(before + room);
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data() + before;
  iconv(converter_.get(), &in, &left, &out, &room);
  text.resize(text.size() - room);
  return bytes.size() - left;
}

}  // namespace frametap::text
