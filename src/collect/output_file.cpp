#include "collect/output_file.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/output_files.h"
#include "base/text.h"
#include "store/layout.h"
#include "system/machine.h"

namespace frametap::inline collect {
std::vector<std::string> expand_output(const std::string& pattern, pid_t app) {
  std::vector<std::string> parts(1);
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      parts.back() += pattern[at];
      continue;
    }
    const std::string_view rest = std::string_view(pattern).substr(++at);
    if (rest.starts_with('%')) {
      parts.back() += '%';
    } else if (rest.starts_with('p')) {
      parts.back() += std::to_string(app);
    } else if (rest.starts_with('h')) {
      parts.back() += host_name();
    } else if (rest.starts_with('n')) {
      parts.emplace_back();
    } else if (const std::size_t close = rest.find('}'); rest.starts_with("q{") && close != std::string_view::npos) {
      const std::string name(rest.substr(2, close - 2));
      const char* value = std::getenv(name.c_str());
      if (value == nullptr) fail("--output '{}' uses the variable {}, which is not set.", pattern, name);
      parts.back() += value;
      at += close;
    } else {
      fail("--output '{}' has a % that is not %p, %h, %n or %q{{VAR}}. Write %% for a percent sign.", pattern);
    }
  }
  const std::string name = join(parts, "1");
  if (name.empty() || name.ends_with('/'))
    fail("--output '{}' names no file. Add a name, such as {}run.", pattern, name);
  if (!name.ends_with(".ftap")) parts.back() += ".ftap";
  return parts;
}

OutputFile::OutputFile(const std::string& pattern, bool overwrite, pid_t app,
                       const std::vector<std::string>& other_extensions) {
  if (pattern == "none" || pattern == "/dev/null") return;
  const std::vector<std::string> parts = expand_output(pattern, app);
  for (std::uint64_t number = 1;; ++number) {
    path_ = join(parts, std::to_string(number));
    const auto is_taken = [&](const std::string& extension) {
      return access(std::filesystem::path(path_).replace_extension(extension).c_str(), F_OK) == 0;
    };
    if (parts.size() > 1 && std::ranges::any_of(other_extensions, is_taken)) continue;
    if (std::optional<Descriptor> created = create_new_file(path_)) {
      file_ = std::move(*created);
      is_new_ = true;
      flock(file_.get(), LOCK_EX | LOCK_NB);
      // So that the file opens even if frametap is killed before it records. The writer begins with the same bytes.
      const store::FileHeader header{store::magic, store::format_version, 0};
      [[maybe_unused]] const ssize_t written = pwrite(file_.get(), &header, sizeof header, 0);
      return;
    }
    if (parts.size() == 1) break;
  }
  if (!overwrite) fail("{} exists. Add --force-overwrite to replace it, or choose another --output.", path_);
  file_ = open_to_overwrite(path_);
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("another frametap is still writing {}. Choose another --output.", path_);
  }
}

OutputFile::~OutputFile() {
  if (is_new_ && file_.is_open()) remove_file(path_);
}

Descriptor OutputFile::use() {
  if (file_.is_open() && !is_new_) empty_file(file_, path_);
  return std::move(file_);
}

}  // namespace frametap::inline collect
