#include "import/chrome/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/text/lines.h"

namespace frametap::chrome {
namespace {

constexpr std::size_t part_size = 64 << 10;

}  // namespace

bool is_gzipped(Bytes start) { return start.size() >= 2 && start[0] == 0x1F && start[1] == 0x8B; }

Input::Input(const Descriptor& file, std::string path) : path_(std::move(path)) {
  Descriptor copy(fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
  if (copy.is_open() && lseek(copy.get(), 0, SEEK_SET) == 0) file_.reset(gzdopen(copy.get(), "rb"));
  if (!file_) fail("cannot read {}: {}.", path_, describe_errno(errno));
  copy.release();
}

std::size_t Input::read_bytes(char* into, std::size_t room) {
  const int count = gzread(file_.get(), into, static_cast<unsigned>(room));
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) fail("cannot read {}: {}.", path_, describe_errno(errno));
  if (error != Z_OK && error != Z_BUF_ERROR) fail("{} is damaged: it fails gzip's check. Copy it again.", path_);
  is_broken_ = is_broken_ || error == Z_BUF_ERROR;
  return static_cast<std::size_t>(std::max(count, 0));
}

/// False at the end of the file.
bool Input::read_text() {
  unchanged_.resize(part_size);
  unchanged_.resize(read_bytes(unchanged_.data(), part_size));
  if (unchanged_.empty()) return false;
  const bool is_first = std::exchange(is_first_, false);
  const Bytes bytes(reinterpret_cast<const std::uint8_t*>(unchanged_.data()), unchanged_.size());
  if (const char* order = is_first ? text::utf16_order(bytes) : nullptr) from_utf16_.emplace(order);
  if (from_utf16_) {
    raw_ += std::exchange(unchanged_, {});
    raw_.erase(0, from_utf16_->append(raw_, unchanged_));
    if (raw_.size() >= 4) fail("{} starts as UTF-16, but does not go on so. Save it as UTF-8.", path_);
  }
  if (is_first && unchanged_.starts_with("\xEF\xBB\xBF")) unchanged_.erase(0, 3);
  return true;
}

/// JavaScript and Python write half of a surrogate pair where a text was cut. RapidJSON would refuse the whole file.
void Input::mend_escapes(bool is_last) {
  constexpr std::size_t pair_size = 12;
  const auto is_half = [this](std::size_t at, std::string_view digits) {
    const std::string escape = lower_case(std::string_view(unchanged_).substr(std::min(at, unchanged_.size()), 6));
    return escape.size() == 6 && escape.starts_with("\\ud") && digits.find(escape[3]) != std::string_view::npos;
  };
  for (std::size_t at = 0; (at = unchanged_.find('\\', at)) != std::string::npos; at += 2) {
    if (!is_last && at + pair_size > unchanged_.size()) {
      held_back_ = unchanged_.substr(at);
      return unchanged_.resize(at);
    }
    const bool is_first_half = is_half(at, "89ab");
    if (is_first_half && is_half(at + 6, "cdef")) {
      at += 6;
    } else if (is_first_half || is_half(at, "cdef")) {
      unchanged_.replace(at + 2, 4, "fffd");
    }
  }
}

std::string_view Input::read() {
  lines_before_ = line_at(unchanged_.size()) - 1;
  bool has_more = false;
  do {
    has_more = read_text();
    unchanged_.insert(0, std::exchange(held_back_, {}));
    mend_escapes(!has_more);
  } while (has_more && unchanged_.empty());
  // Zeros at the very end only cut the trace short.
  const std::size_t zeros = is_in_zeros_ ? 0 : unchanged_.find(text::zero_block);
  is_in_zeros_ = zeros != std::string::npos;
  if (is_in_zeros_ && unchanged_.find_first_not_of('\0', zeros) != std::string::npos && refuses_zeros)
    fail("{}, line {}: {}", path_, line_at(zeros), text::zero_block_words);
  part_.resize(unchanged_.size());
  std::ranges::transform(unchanged_, part_.begin(),
                         [](char c) { return static_cast<unsigned char>(c) < ' ' ? ' ' : c; });
  return part_;
}

std::uint64_t Input::line_at(std::size_t place) const {
  const std::string_view before = std::string_view(unchanged_).substr(0, place);
  return lines_before_ + 1 + static_cast<std::uint64_t>(std::ranges::count(before, '\n'));
}

}  // namespace frametap::chrome
