#include "symbols/symbol_tables.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <fstream>

#include "base/text.h"
#include "symbols/demangle.h"

namespace frametap::symbols {
namespace {

std::string symbol_text(const stacks::ElfFile& file, const Elf64_Shdr& strings, const Elf64_Sym& symbol) {
  if (symbol.st_name >= strings.sh_size) return "";
  const std::vector<char> text = file.read<char>(strings.sh_offset + symbol.st_name,
                                                 std::min<std::uint64_t>(4096, strings.sh_size - symbol.st_name));
  return {text.begin(), std::ranges::find(text, '\0')};
}

struct SymbolList {
  SymbolList(const stacks::ElfFile& file, std::uint32_t type) {
    const std::vector<Elf64_Shdr> sections = file.sections();
    const auto table = std::ranges::find(sections, type, &Elf64_Shdr::sh_type);
    if (table == sections.end() || table->sh_link >= sections.size()) return;
    symbols = file.read<Elf64_Sym>(table->sh_offset, table->sh_size / sizeof(Elf64_Sym));
    strings = sections[table->sh_link];
  }

  [[nodiscard]] std::string name_of(const stacks::ElfFile& file, const Elf64_Sym& symbol) const {
    return symbol_text(file, strings, symbol);
  }

  std::vector<Elf64_Sym> symbols;
  Elf64_Shdr strings{};
};

/// Of a function's aliases, such as __libc_malloc and malloc, this prefers the one that programs call.
bool is_plainer(const std::string& name, const std::string& than) {
  return than.empty() ||
         std::pair(name.find_first_not_of('_'), name.size()) < std::pair(than.find_first_not_of('_'), than.size());
}

void give_names(Wanted wanted, const std::vector<std::string>& functions) {
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    std::vector<CodeName>& names = wanted[at].names;
    if (functions[at].empty()) continue;
    if (names.empty()) names.emplace_back();
    if (names.front().function.empty()) names.front().function = functions[at];
  }
}

}  // namespace

void name_from_symbols(const stacks::ElfFile& file, Wanted wanted) {
  SymbolList list(file, SHT_SYMTAB);
  if (list.symbols.empty()) list = SymbolList(file, SHT_DYNSYM);
  std::vector<std::string> functions(wanted.size());
  std::vector<std::uint64_t> starts(wanted.size());
  for (const Elf64_Sym& symbol : list.symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const Wanted inside = between(wanted, symbol.st_value, symbol.st_value + symbol.st_size);
    const std::string name = inside.empty() ? "" : function_name(list.name_of(file, symbol));
    for (const WantedAddress& address : inside) {
      const auto at = static_cast<std::size_t>(&address - wanted.data());
      // Where symbols overlap, as in a damaged table, the one that starts nearest is right.
      if (symbol.st_value > starts[at] || (symbol.st_value == starts[at] && is_plainer(name, functions[at])))
        functions[at] = name, starts[at] = symbol.st_value;
    }
  }
  give_names(wanted, functions);
}

Variables::Variables(stacks::ElfFile file) : file_(std::move(file)) {
  SymbolList list(file_, SHT_SYMTAB);
  if (list.symbols.empty()) list = SymbolList(file_, SHT_DYNSYM);
  strings_ = list.strings;
  std::ranges::copy_if(list.symbols, std::back_inserter(symbols_), [](const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF && symbol.st_size > 0;
  });
  std::ranges::sort(symbols_, {}, &Elf64_Sym::st_value);
}

std::string Variables::name_at(std::uint64_t distance) const {
  const Elf64_Phdr* first = file_.segment(PT_LOAD);
  const std::uint64_t address = distance + (first != nullptr ? first->p_vaddr - first->p_offset : 0);
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &Elf64_Sym::st_value);
  if (next == symbols_.begin()) return "";
  const Elf64_Sym& symbol = *std::prev(next);
  const std::uint64_t offset = address - symbol.st_value;
  if (offset >= symbol.st_size) return "";
  const std::string name = function_name(symbol_text(file_, strings_, symbol));
  return offset == 0 ? name : fmt::format("{}+{}", name, offset);
}

void name_indirect_functions(const stacks::ElfFile& file, const std::string& path, Wanted wanted) {
  struct stat status {};
  const bool is_same_file = stat(path.c_str(), &status) == 0 && status.st_ino == file.status().st_ino;
  void* library = is_same_file ? dlopen(path.c_str(), RTLD_NOLOAD | RTLD_LAZY) : nullptr;
  link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) return;
  const SymbolList list(file, SHT_DYNSYM);
  std::vector<std::string> functions(wanted.size());
  for (const Elf64_Sym& symbol : list.symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC) continue;
    const std::string name = list.name_of(file, symbol);
    const std::uint64_t start = reinterpret_cast<std::uint64_t>(dlsym(library, name.c_str())) - loaded->l_addr;
    for (const WantedAddress& address : between(wanted, start, start + (1 << 16))) {
      std::string& best = functions[&address - wanted.data()];
      if (address.function_start == start && is_plainer(name, best)) best = name;
    }
  }
  dlclose(library);
  give_names(wanted, functions);
}

void name_from_perf_map(std::int64_t pid, std::time_t started, Wanted wanted) {
  // Anybody can write to that folder, and the file may be that of an earlier process with this pid.
  const Descriptor file = open_regular_file(fmt::format("/tmp/perf-{}.map", pid));
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || (status.st_uid != geteuid() && status.st_uid != 0) ||
      status.st_mtime < started)
    return;
  std::vector<std::string> functions(wanted.size());
  std::vector<bool> is_ambiguous(wanted.size());
  std::ifstream lines(fmt::format("/proc/self/fd/{}", file.get()));
  for (std::string line; std::getline(lines, line);) {
    char* rest = nullptr;
    const std::uint64_t begin = std::strtoull(line.c_str(), &rest, 16), size = std::strtoull(rest, &rest, 16);
    const std::string_view name = trim(rest);
    for (const WantedAddress& address : between(wanted, begin, begin + size)) {
      const auto at = static_cast<std::size_t>(&address - wanted.data());
      is_ambiguous[at] = is_ambiguous[at] || (!functions[at].empty() && functions[at] != name);
      functions[at] = is_ambiguous[at] ? "" : name;
    }
  }
  give_names(wanted, functions);
}

}  // namespace frametap::symbols
