#include "system/program.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace frametap::inline system {
namespace {

#if defined(__x86_64__)
constexpr Elf64_Half own_machine = EM_X86_64;
#else
constexpr Elf64_Half own_machine = EM_AARCH64;
#endif

using TextBuffer = std::array<char, 256>;

template <class T>
T read_or_zero(const Descriptor& file, std::uint64_t offset) {
  T value{};
  if (pread(file.get(), &value, sizeof value, static_cast<off_t>(offset)) < 0) return {};
  return value;
}

std::string read_text(const Descriptor& file, std::uint64_t offset) {
  const auto text = read_or_zero<TextBuffer>(file, offset);
  return {text.data(), strnlen(text.data(), text.size())};
}

bool gains_privileges(const std::string& path, const struct stat& status) {
  struct statvfs volume {};
  if (statvfs(path.c_str(), &volume) == 0 && (volume.f_flag & ST_NOSUID) != 0) return false;
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

Linkage inspect_elf(const Descriptor& file, const Elf64_Ehdr& header, const std::string& path) {
  if (header.e_ident[EI_CLASS] == ELFCLASS32) return Linkage::is_32_bit;
  if (header.e_machine != own_machine) return Linkage::foreign;
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = read_or_zero<Elf64_Phdr>(file, header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type != PT_INTERP) continue;
    return read_text(file, segment.p_offset).find("ld-musl") == std::string::npos ? Linkage::dynamic : Linkage::foreign;
  }
  // The dynamic linker, run as a program, has no interpreter either.
  return std::filesystem::path(path).filename().string().starts_with("ld-") ? Linkage::dynamic : Linkage::is_static;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name, const std::string& search_path) {
  const bool is_path = name.find('/') != std::string::npos;
  std::optional<std::string> not_runnable;
  for (const std::string& directory : split(is_path ? "" : search_path, ':')) {
    const std::filesystem::path start = directory.empty() && !is_path ? "." : directory;
    std::string path = start / name;
    struct stat status {};
    if (name.empty() || stat(path.c_str(), &status) != 0 || (!is_path && S_ISDIR(status.st_mode))) continue;
    if (access(path.c_str(), X_OK) == 0) return path;
    if (!not_runnable) not_runnable = path;
  }
  return not_runnable;
}

Linkage inspect_program(const std::string& path) {
  std::string current = path;
  constexpr int most_interpreters = 4;
  for (int step = 0; step <= most_interpreters; ++step) {
    struct stat status {};
    if (stat(current.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) break;
    const Descriptor file = open_regular_file(current);
    const std::string start = read_text(file, 0);
    if (start.starts_with("#!")) {
      const std::string_view line = trim(std::string_view(start).substr(2));
      current = line.substr(0, line.find_first_of(" \t\n"));
      continue;
    }
    if (gains_privileges(current, status)) return Linkage::privileged;
    if (start.starts_with(ELFMAG)) return inspect_elf(file, read_or_zero<Elf64_Ehdr>(file, 0), current);
    break;
  }
  return Linkage::dynamic;
}

}  // namespace frametap::inline system
