#include "system/drm_clients.h"

#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace frametap::inline system {

std::vector<std::string> drm_fdinfo_files(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder + "/fd", error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (std::filesystem::read_symlink(entry->path(), ignored).native().starts_with("/dev/dri/"))
      files.push_back(folder + "/fdinfo/" + entry->path().filename().native());
  }
  return files;
}

std::map<std::string, std::string> read_fdinfo(const std::string& file) {
  std::map<std::string, std::string> fields;
  for (const std::string& line : split(read_small_file(file), '\n')) {
    if (const std::size_t colon = line.find(':'); colon != std::string::npos)
      fields[line.substr(0, colon)] = trim(std::string_view(line).substr(colon + 1));
  }
  return fields;
}

}  // namespace frametap::inline system
