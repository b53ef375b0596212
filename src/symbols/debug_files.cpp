#include "symbols/debug_files.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <zlib.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/message.h"
#include "system/shared_library.h"

namespace frametap::symbols {
namespace {

namespace fs = std::filesystem;
using stacks::ElfFile;

std::optional<ElfFile> open_elf(const std::string& path) { return ElfFile::open(open_regular_file(path)); }

/// By .gnu_debuglink: a file name, and that file's CRC-32 in the last four bytes.
std::optional<ElfFile> find_linked(const fs::path& path, const ElfFile& itself, std::vector<std::string> folders) {
  const std::optional<Elf64_Shdr> section = itself.section(".gnu_debuglink");
  const std::vector<char> link =
      section ? itself.read<char>(section->sh_offset, section->sh_size) : std::vector<char>();
  if (link.size() < 8) return std::nullopt;
  const std::string name(link.data(), strnlen(link.data(), link.size() - 4)), own_id = itself.build_id();
  std::uint32_t checksum = 0;
  std::memcpy(&checksum, &link[link.size() - 4], sizeof checksum);
  folders.insert(folders.end(),
                 {path.parent_path(), path.parent_path() / ".debug", "/usr/lib/debug" + path.parent_path().string()});
  for (const std::string& folder : folders) {
    std::optional<ElfFile> file = open_elf(fs::path(folder) / name);
    if (!file || file->status().st_ino == itself.status().st_ino || file->build_id() != own_id) continue;
    if (!own_id.empty()) return file;
    const std::vector<std::uint8_t> all = file->read(0, static_cast<std::uint64_t>(file->status().st_size));
    if (crc32_z(0, all.data(), all.size()) == checksum) return file;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ElfFile> DebugFiles::find(const CodeModule& module, const ElfFile* itself) {
  std::call_once(is_indexed_, [this] {
    for (const std::string& folder : folders_) {
      std::error_code error;
      for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error), end;
           !error && entry != end; entry.increment(error)) {
        if (const std::optional<ElfFile> file = open_elf(entry->path()))
          by_build_id_.emplace(file->build_id(), entry->path());
      }
    }
  });
  if (const std::string& id = module.build_id; id.size() > 2) {
    std::vector<std::string> paths = {
        fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))};
    for (auto [each, end] = by_build_id_.equal_range(id); each != end; ++each) paths.push_back(each->second);
    if (itself == nullptr) paths.push_back(module.path);
    // The folders may hold the stripped file too.
    std::optional<ElfFile> best;
    const auto worth = [](const ElfFile& file) {
      return std::pair(file.section(".debug_info").has_value(), file.section(".symtab").has_value());
    };
    for (const std::string& path : paths) {
      std::optional<ElfFile> file = open_elf(path);
      if (file && file->build_id() == id && (!best || worth(*file) > worth(*best))) best = std::move(file);
    }
    if (best && (itself == nullptr || worth(*best) > worth(*itself))) return best;
  }
  return itself != nullptr ? find_linked(module.path, *itself, folders_) : std::nullopt;
}

std::optional<ElfFile> DebugFiles::download(const CodeModule& module) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0' || module.build_id.empty()) return std::nullopt;
  // As <elfutils/debuginfod.h> declares them.
  using Progress = int (*)(void* client, long done, long all);
  SharedLibrary library("libdebuginfod.so.1");
  const auto begin = library.find<void* (*)()>("debuginfod_begin");
  const auto end = library.find<void (*)(void*)>("debuginfod_end");
  const auto set_progress = library.find<void (*)(void*, Progress)>("debuginfod_set_progressfn");
  const auto fetch = library.find<int (*)(void*, const char*, int, char**)>("debuginfod_find_debuginfo");
  const std::unique_ptr<void, void (*)(void*)> client(library.is_whole() ? begin() : nullptr, end);
  if (!client) return std::nullopt;
  thread_local std::chrono::steady_clock::time_point deadline;
  deadline = deadline_;
  set_progress(client.get(), [](void*, long, long) { return std::chrono::steady_clock::now() > deadline ? 1 : 0; });
  std::optional<ElfFile> file =
      ElfFile::open(Descriptor(std::max(-1, fetch(client.get(), module.build_id.c_str(), 0, nullptr))));
  if (!file && std::chrono::steady_clock::now() > deadline_)
    say(fmt::format("did not wait for debuginfod to give the symbols of {}. `frametap stats --symbols .` waits.",
                    module.path));
  return file && file->build_id() == module.build_id ? std::move(file) : std::nullopt;
}

void find_debug_packages(const std::vector<CodeModule*>& modules) {
  // Packages list files under /lib and /bin that are now under /usr.
  const auto without_usr = [](std::string_view path) { return path.substr(path.starts_with("/usr/") ? 4 : 0); };
  std::map<std::string_view, CodeModule*> left;
  for (CodeModule* module : modules) {
    if (module->path.starts_with("/usr/") || module->path.starts_with("/lib")) left[without_usr(module->path)] = module;
  }
  std::error_code error;
  for (fs::directory_iterator entry("/var/lib/dpkg/info", error), end; !left.empty() && !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() != ".list") continue;
    std::ifstream list(entry->path());
    for (std::string line; std::getline(list, line);) {
      const auto found = left.find(without_usr(line));
      if (found == left.end()) continue;
      std::string package = entry->path().stem();
      package = package.substr(0, package.find(':'));
      static const RE2 with_own_name(R"((libc6|(?:lib)?python3\.\d+)(?:-minimal)?)");
      std::string family;
      found->second->debug_package =
          RE2::FullMatch(package, with_own_name, &family) ? family + "-dbg" : package + "-dbgsym";
      left.erase(found);
    }
  }
}

}  // namespace frametap::symbols
