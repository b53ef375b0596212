#include "recorder/loader/modules.h"

#include <sys/auxv.h>

#include <algorithm>
#include <atomic>

#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {
namespace {

constexpr ElfW(Half) hidden_version = 0x8000;

constinit std::atomic<unsigned> startup_module_count{0};

constinit std::atomic<int> walks{0};
constinit std::atomic<int> forks{0};

/// Gives up after a tenth of a second: another fork handler, or a signal handler, may be waiting for this thread.
void wait_for_zero(const std::atomic<int>& count) {
  constexpr timespec pause{0, 50'000};
  for (int left = 1000; left > 0 && count.load() != 0; --left) system_call(SYS_nanosleep, &pause, nullptr);
}

class SymbolTable {
 public:
  explicit SymbolTable(const Module& module, bool of_variables = false)
      : bias_(module.bias), of_variables_(of_variables) {
    for (const ElfW(Dyn)* entry = module.dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_SYMTAB) point(symbols_, *entry);
      if (entry->d_tag == DT_STRTAB) point(strings_, *entry);
      if (entry->d_tag == DT_GNU_HASH) point(gnu_hash_, *entry);
      if (entry->d_tag == DT_HASH) point(old_hash_, *entry);
      if (entry->d_tag == DT_VERSYM) point(symbol_versions_, *entry);
      if (entry->d_tag == DT_VERDEF) point(version_definitions_, *entry);
    }
  }

  [[nodiscard]] void* definition(const char* name, const char* version) const {
    if (symbols_ == nullptr || strings_ == nullptr) return nullptr;
    const std::uint32_t index = gnu_hash_ != nullptr ? search_gnu_hash(name, version) : search_all(name, version);
    if (index == 0) return nullptr;
    const std::uintptr_t address = bias_ + symbols_[index].st_value;
    if (ELF64_ST_TYPE(symbols_[index].st_info) != STT_GNU_IFUNC) return reinterpret_cast<void*>(address);
    return reinterpret_cast<void* (*)(unsigned long)>(address)(getauxval(AT_HWCAP));
  }

  [[nodiscard]] bool imports(const char* name) const {
    if (symbols_ == nullptr || strings_ == nullptr) return false;
    // Undefined symbols come before those that the GNU hash table covers.
    const std::uint32_t count = gnu_hash_ != nullptr ? gnu_hash_[1] : symbol_count();
    for (std::uint32_t index = 1; index < count; ++index) {
      if (symbols_[index].st_shndx == SHN_UNDEF && is_named(index, name)) return true;
    }
    return false;
  }

 private:
  // The dynamic linker relocates some of these entries in place, and none in a read-only section such as the vDSO's.
  template <class T>
  void point(const T*& pointer, const ElfW(Dyn) & entry) const {
    const std::uintptr_t value = entry.d_un.d_ptr;
    pointer = reinterpret_cast<const T*>(value < bias_ ? value + bias_ : value);
  }

  [[nodiscard]] std::uint32_t symbol_count() const { return old_hash_ != nullptr ? old_hash_[1] : 0; }

  [[nodiscard]] bool is_named(std::uint32_t index, const char* name) const {
    return compare(strings_ + symbols_[index].st_name, name) == 0;
  }

  [[nodiscard]] bool has_version(std::uint32_t index, const char* version) const {
    if (symbol_versions_ == nullptr) return true;
    if (version == nullptr) return (symbol_versions_[index] & hidden_version) == 0;
    const ElfW(Half) number = symbol_versions_[index] & ~hidden_version;
    if (number == VER_NDX_GLOBAL) return true;
    for (const char* at = version_definitions_; at != nullptr;) {
      const auto* defined = reinterpret_cast<const ElfW(Verdef)*>(at);
      const auto* names = reinterpret_cast<const ElfW(Verdaux)*>(at + defined->vd_aux);
      if (defined->vd_ndx == number) return compare(strings_ + names->vda_name, version) == 0;
      at = defined->vd_next != 0 ? at + defined->vd_next : nullptr;
    }
    return false;
  }

  [[nodiscard]] bool defines(std::uint32_t index, const char* name, const char* version) const {
    const ElfW(Sym)& symbol = symbols_[index];
    return symbol.st_shndx != SHN_UNDEF && (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) == of_variables_ &&
           is_named(index, name) && has_version(index, version);
  }

  [[nodiscard]] std::uint32_t search_gnu_hash(const char* name, const char* version) const {
    std::uint32_t hash = 5381;
    for (const char* c = name; *c != '\0'; ++c) hash = hash * 33 + static_cast<unsigned char>(*c);
    const std::uint32_t bucket_count = gnu_hash_[0];
    const std::uint32_t first_hashed = gnu_hash_[1];
    if (bucket_count == 0) return 0;
    const std::uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / sizeof(std::uint32_t));
    for (std::uint32_t index = buckets[hash % bucket_count]; index != 0; ++index) {
      const std::uint32_t chained = buckets[bucket_count + index - first_hashed];
      if ((chained | 1) == (hash | 1) && defines(index, name, version)) return index;
      if ((chained & 1) != 0) break;
    }
    return 0;
  }

  [[nodiscard]] std::uint32_t search_all(const char* name, const char* version) const {
    for (std::uint32_t index = 1; index < symbol_count(); ++index) {
      if (defines(index, name, version)) return index;
    }
    return 0;
  }

  std::uintptr_t bias_;
  bool of_variables_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* strings_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* old_hash_ = nullptr;
  const ElfW(Half) * symbol_versions_ = nullptr;
  const char* version_definitions_ = nullptr;
};

template <class Accept>
bool any_startup_module(Accept accept) {
  note_startup_modules();
  const link_map* map = _r_debug.r_map;
  for (unsigned left = startup_module_count.load(); left > 0 && map != nullptr; --left, map = map->l_next) {
    if (accept(*map)) return true;
  }
  return false;
}

}  // namespace

Module::Module(const dl_phdr_info& info) : bias(info.dlpi_addr), path(info.dlpi_name) {
  for (int i = 0; i < info.dlpi_phnum; ++i) {
    const ElfW(Phdr)& segment = info.dlpi_phdr[i];
    const std::uintptr_t begin = bias + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) dynamic = reinterpret_cast<const ElfW(Dyn)*>(begin);
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    if (code_end == 0) code_begin = begin;
    code_end = begin + segment.p_memsz;
  }
}

void* Module::definition(const char* name, const char* version) const {
  return SymbolTable(*this).definition(name, version);
}

void* variable_in_use(const Module& module, const char* name) {
  void* copy = SymbolTable(Module(*_r_debug.r_map), true).definition(name, nullptr);
  return copy != nullptr ? copy : SymbolTable(module, true).definition(name, nullptr);
}

bool Module::imports(const char* name) const { return SymbolTable(*this).imports(name); }

int walk_modules(int (*visit)(dl_phdr_info*, std::size_t, void*), void* data) {
  ++walks;
  for (int attempt = 0; attempt < 3 && forks.load() != 0; ++attempt) {
    --walks;
    wait_for_zero(forks);
    ++walks;
  }
  const int result = dl_iterate_phdr(visit, data);
  --walks;
  return result;
}

void hold_walks_before_fork() {
  ++forks;
  wait_for_zero(walks);
}

void allow_walks_in_parent() { --forks; }

void allow_walks_in_child() {
  forks = 0;
  walks = 0;
}

bool is_data_address(const void* address) {
  const auto holds_it_as_data = [](dl_phdr_info* info, std::size_t, void* wanted) {
    const auto holds = [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) == 0 &&
             reinterpret_cast<std::uintptr_t>(wanted) - (info->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    };
    return std::any_of(info->dlpi_phdr, info->dlpi_phdr + info->dlpi_phnum, holds) ? 1 : 0;
  };
  return walk_modules(holds_it_as_data, const_cast<void*>(address)) != 0;
}

void note_startup_modules() {
  if (startup_module_count.load() != 0) return;
  unsigned count = 0;
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) ++count;
  unsigned unset = 0;
  startup_module_count.compare_exchange_strong(unset, count);
}

bool is_startup_module(const Module& module) {
  return any_startup_module([&](const link_map& map) { return map.l_ld == module.dynamic; });
}

const char* recorder_path() {
  const char* path = "";
  any_startup_module([&](const link_map& map) {
    if (map.l_ld == _DYNAMIC) path = map.l_name;
    return map.l_ld == _DYNAMIC;
  });
  return path;
}

void* find_after(const ElfW(Dyn) * module, const char* name, const char* version) {
  void* found = nullptr;
  bool passed = false;
  any_startup_module([&](const link_map& map) {
    if (passed) found = Module(map).definition(name, version);
    passed = passed || map.l_ld == module;
    return found != nullptr;
  });
  return found;
}

void* find_in_c_library(const char* name) {
  void* found = nullptr;
  any_startup_module([&](const link_map& map) {
    const char* file = base_name(map.l_name);
    if (after_prefix(file, "libc.so") != nullptr || after_prefix(file, "libpthread.so") != nullptr) {
      found = Module(map).definition(name);
    }
    return found != nullptr;
  });
  return found;
}

}  // namespace frametap::recorder
