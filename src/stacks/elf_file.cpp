#include "stacks/elf_file.h"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <cstring>

namespace frametap::stacks {

std::optional<ElfFile> ElfFile::open(Descriptor file) {
  ElfFile elf;
  elf.file_ = std::move(file);
  if (fstat(elf.file_.get(), &elf.status_) != 0) return std::nullopt;
  const std::vector<Elf64_Ehdr> header = elf.read<Elf64_Ehdr>(0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  elf.header_ = header[0];
  elf.segments_ = elf.read<Elf64_Phdr>(elf.header_.e_phoff, elf.header_.e_phnum);
  return elf;
}

bool ElfFile::is_unchanged() const {
  struct stat now {};
  return fstat(file_.get(), &now) == 0 && now.st_size == status_.st_size &&
         now.st_mtim.tv_sec == status_.st_mtim.tv_sec && now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec;
}

std::vector<std::uint8_t> ElfFile::read_loaded(std::uint64_t address, std::uint64_t most) const {
  for (const Elf64_Phdr& each : segments_) {
    if (const std::uint64_t into = address - each.p_vaddr; each.p_type == PT_LOAD && into < each.p_filesz)
      return read(each.p_offset + into, std::min(most, each.p_filesz - into));
  }
  return {};
}

std::optional<std::uint64_t> ElfFile::address_of_code(std::uint64_t offset) const {
  for (const Elf64_Phdr& each : segments_) {
    // A mapping starts on a page, which may be before its segment does.
    if (each.p_type == PT_LOAD && (each.p_flags & PF_X) != 0 && offset < each.p_offset + each.p_filesz)
      return each.p_vaddr - each.p_offset + offset;
  }
  return std::nullopt;
}

bool ElfFile::has_code_segment_in(std::uint64_t offset, std::uint64_t size) const {
  return std::ranges::any_of(segments_, [&](const Elf64_Phdr& each) {
    return each.p_type == PT_LOAD && (each.p_flags & PF_X) != 0 && each.p_offset >= offset &&
           each.p_offset + each.p_filesz <= offset + size;
  });
}

const Elf64_Phdr* ElfFile::segment(std::uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found != segments_.end() ? &*found : nullptr;
}

std::vector<Elf64_Shdr> ElfFile::sections() const { return read<Elf64_Shdr>(header_.e_shoff, header_.e_shnum); }

std::optional<Elf64_Shdr> ElfFile::section(std::string_view name) const {
  const std::vector<Elf64_Shdr> all = sections();
  if (header_.e_shstrndx >= all.size()) return std::nullopt;
  std::vector<char> names = read<char>(all[header_.e_shstrndx].sh_offset, all[header_.e_shstrndx].sh_size);
  names.push_back('\0');
  for (const Elf64_Shdr& each : all) {
    if (each.sh_type != SHT_NOBITS && each.sh_name < names.size() && name == &names[each.sh_name]) return each;
  }
  return std::nullopt;
}

std::string ElfFile::build_id() const {
  const std::optional<Elf64_Shdr> own = section(".note.gnu.build-id");
  // A file that has lost its section headers still has the note in a segment.
  std::vector<Elf64_Phdr> places = segments_;
  if (own) places = {{.p_type = PT_NOTE, .p_offset = own->sh_offset, .p_filesz = own->sh_size}};
  for (const Elf64_Phdr& place : places) {
    if (place.p_type != PT_NOTE) continue;
    const std::vector<std::uint8_t> notes = read(place.p_offset, std::min<std::uint64_t>(place.p_filesz, 4096));
    const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
    Elf64_Nhdr note{};
    for (std::size_t at = 0; at + sizeof note <= notes.size(); at += padded(note.n_descsz)) {
      std::memcpy(&note, &notes[at], sizeof note);
      at += sizeof note + padded(note.n_namesz);
      if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof ELF_NOTE_GNU || at + note.n_descsz > notes.size())
        continue;
      return fmt::format("{:02x}", fmt::join(notes.data() + at, notes.data() + at + note.n_descsz, ""));
    }
  }
  return "";
}

}  // namespace frametap::stacks
