#include "import/text/lines.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"

namespace frametap::text {

bool may_be_text(Bytes start) { return utf16_order(start) != nullptr || std::ranges::find(start, 0) == start.end(); }

std::string from_windows_1252(std::string_view bytes) {
  thread_local const Converter converter("WINDOWS-1252");
  std::string text;
  return converter.append(bytes, text) == bytes.size() ? text : std::string(bytes);
}

Lines::Lines(const Descriptor& file, std::string path, std::size_t longest)
    : file_(file), path_(std::move(path)), longest_(longest) {
  std::array<std::uint8_t, 4> start{};
  if (const char* order = read_at(file, 0, start) ? utf16_order(start) : nullptr) from_utf16_.emplace(order);
  read_more();
  while (std::string_view(buffer_).substr(at_).starts_with("\xEF\xBB\xBF")) at_ += 3;
}

bool Lines::read_more() {
  std::array<char, 65536> bytes;
  const ssize_t count = pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset_));
  if (count < 0) fail("cannot read {}: {}.", path_, describe_errno(errno));
  std::string_view piece(bytes.data(), static_cast<std::size_t>(count));
  if (!from_utf16_) {
    buffer_ += piece;
  } else if (piece = piece.substr(0, from_utf16_->append(piece, buffer_)); piece.empty() && count >= 4) {
    fail("{} starts as UTF-16, but is not at byte {}. Save it as UTF-8.", path_, offset_);
  }
  offset_ += piece.size();
  return !piece.empty();
}

void Lines::skip_to_line_end() {
  // Two searches for one byte are many times faster than one for either of two.
  while (buffer_.find('\n', at_) == std::string::npos && buffer_.find('\r', at_) == std::string::npos) {
    buffer_.clear();
    at_ = 0;
    if (!read_more()) return;
  }
  at_ = buffer_.find_first_of("\r\n", at_);
  follows_return_ = buffer_[at_++] == '\r';
}

bool Lines::next(std::string_view& line) {
  // Only now, so that a caller who refuses such a line does not wait for its end.
  if (is_too_long_ && lacks_end_) skip_to_line_end();
  const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
  for (std::size_t length = 0;;) {
    if (at_ < buffer_.size() && std::exchange(follows_return_, false) && buffer_[at_] == '\n') ++at_;
    const std::string_view rest = std::string_view(buffer_).substr(at_);
    length = static_cast<std::size_t>(std::find_if(rest.begin() + length, rest.end(), is_end) - rest.begin());
    is_too_long_ = length > longest_;
    lacks_end_ = length == rest.size();
    if (lacks_end_ && !is_too_long_) {
      buffer_.erase(0, std::exchange(at_, 0));
      if (read_more()) continue;
      if (length == 0) return false;
    }
    line = std::string_view(buffer_).substr(at_, std::min(length, longest_));
    follows_return_ = !lacks_end_ && buffer_[at_ + length] == '\r';
    at_ += length + (lacks_end_ ? 0 : 1);
    ++number_;
    return true;
  }
}

std::string read_all(const Descriptor& file, const std::string& path, std::size_t most) {
  std::string all;
  Lines lines(file, path, most);
  for (std::string_view line; lines.next(line);) {
    if (lines.is_too_long() || all.size() + line.size() > most)
      fail("{} is larger than {} MB, which is the most for its kind.", path, most >> 20);
    all.append(line).push_back('\n');
  }
  return all;
}

}  // namespace frametap::text
