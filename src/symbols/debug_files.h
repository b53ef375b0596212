// Finds the file that has a stripped module's symbols. Only one with the module's build id, or else the checksum that
// the module states, is taken.
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "model/stacks.h"
#include "stacks/elf_file.h"

namespace frametap::symbols {

class DebugFiles {
 public:
  /// `folders` are searched with all that is below them. Downloads get `patience` in all.
  DebugFiles(std::vector<std::string> folders, std::chrono::seconds patience)
      : folders_(std::move(folders)), deadline_(std::chrono::steady_clock::now() + patience) {}

  /// `itself` is the module's own file, or null.
  std::optional<stacks::ElfFile> find(const CodeModule& module, const stacks::ElfFile* itself);

  /// From the servers of DEBUGINFOD_URLS, if that is set.
  std::optional<stacks::ElfFile> download(const CodeModule& module);

 private:
  std::vector<std::string> folders_;
  std::chrono::steady_clock::time_point deadline_;
  std::once_flag is_indexed_;
  std::multimap<std::string, std::string> by_build_id_;
};

/// Sets the package of each module that dpkg has installed.
void find_debug_packages(const std::vector<CodeModule*>& modules);

}  // namespace frametap::symbols
