#include "stacks/address_space.h"

#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>

#include "system/mappings.h"
#include "system/scheduler.h"
#include "wire/channel.h"

namespace frametap::stacks {
namespace {

constexpr char vdso_name[] = "[vdso]";

/// The kernel gives the same one to every process.
Descriptor own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  Descriptor file(memfd_create("vdso", MFD_CLOEXEC));
  if (header != nullptr)
    write_all(file, {header->e_ident, header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize});
  return file;
}

}  // namespace

std::optional<ElfFile> open_mapped_file(std::int64_t pid, const std::string& path, std::uint64_t inode) {
  if (path == vdso_name) return ElfFile::open(own_vdso());
  for (const std::string& way : {path, fmt::format("/proc/{}/root{}", pid, path), fmt::format("/proc/{}/exe", pid)}) {
    if (struct stat status{}; stat(way.c_str(), &status) != 0 || status.st_ino != inode) continue;
    if (auto file = ElfFile::open(open_regular_file(way)); file && file->status().st_ino == inode) return file;
  }
  return std::nullopt;
}

std::shared_ptr<Module> Modules::open(std::int64_t pid, const std::string& path, std::uint64_t inode) {
  std::optional<ElfFile> file = open_mapped_file(pid, path, inode);
  const timespec changed = file && path != vdso_name ? file->status().st_mtim : timespec{};
  std::shared_ptr<Module>& module = all_[{path, inode, changed.tv_sec * 1'000'000'000 + changed.tv_nsec}];
  if (module) return module;
  CodeModule row{.path = path, .build_id = file ? file->build_id() : ""};
  module = std::make_shared<Module>(std::move(row), std::move(file));
  module->is_recorder = path.ends_with(wire::recorder_file_name);
  return module;
}

std::shared_ptr<Module> Modules::add_generated(std::int64_t pid) {
  auto module =
      std::make_shared<Module>(CodeModule{.kind = CodeModule::Kind::generated, .path = "[jit]"}, std::nullopt);
  module->pid = pid;
  return all_[{"", 0, ++generated_count_}] = module;
}

std::vector<std::shared_ptr<Module>> Modules::all() const {
  std::vector<std::shared_ptr<Module>> modules;
  modules.reserve(all_.size());
  for (const auto& [key, module] : all_) modules.push_back(module);
  return modules;
}

std::vector<std::shared_ptr<Module>> Modules::take_unused() {
  std::vector<std::shared_ptr<Module>> taken;
  std::erase_if(
      all_, [&](const auto& entry) { return entry.second.use_count() == 1 && (taken.push_back(entry.second), true); });
  return taken;
}

void AddressSpace::begin_round(Nanoseconds now) {
  now_ = now;
  has_read_in_round_ = false;
  is_stale_ = is_stale_ || read_last_unload_() != last_unload_;
  if (!is_stale_) unchanged_until_ = now;
  std::erase_if(former_, [now](const Mapping& each) { return each.until < now - std::chrono::seconds(10); });
}

void AddressSpace::read_mappings() {
  has_read_in_round_ = true;
  const Nanoseconds cpu_time = own_cpu_time();
  const Nanoseconds unload_before = read_last_unload_();
  const std::optional<std::vector<MappedRange>> ranges = read_mapped_ranges(pid_);
  was_refused_ = !ranges;
  if (!ranges) return;
  std::vector<Mapping> fresh;
  for (const MappedRange& range : *ranges) {
    // An emulator maps its guest's code as data.
    const bool may_be_emulated = std::string_view(range.permissions) == "r--p" && range.path.starts_with('/');
    if (range.permissions[2] == 'x' || may_be_emulated)
      fresh.push_back({range.begin,
                       range.end,
                       range.offset,
                       range.inode,
                       range.path,
                       {},
                       Nanoseconds::max(),
                       {},
                       0,
                       may_be_emulated});
  }
  // A damaged stack may ask for this in every round, so it gets at most a twentieth of the time.
  next_reading_ = now_ + (own_cpu_time() - cpu_time) * 20;
  // A process that has ended has an empty list.
  if (fresh.empty()) return;

  const Nanoseconds unload = read_last_unload_();
  for (Mapping& mapping : fresh) mapping.from = unload;
  for (Mapping& old : mappings_) {
    const auto same = std::ranges::lower_bound(fresh, old.begin, {}, &Mapping::begin);
    if (same != fresh.end() && same->begin == old.begin && same->offset == old.offset && same->inode == old.inode &&
        (same->is_data || !old.is_data) &&
        (!old.module || !old.module->file || !is_stale_ || old.module->file->is_unchanged())) {
      old.end = same->end;
      *same = std::move(old);
    } else if (old.module) {
      old.until = unchanged_until_;
      former_.push_back(std::move(old));
    }
  }
  mappings_ = std::move(fresh);
  last_unload_ = unload_before;
  unchanged_until_ = now_;
  is_stale_ = false;
}

AddressSpace::Mapping* AddressSpace::mapping_at(std::uint64_t address, Nanoseconds time) {
  const auto holds = [&](const Mapping& each) {
    return address - each.begin < each.end - each.begin && time >= each.from && time <= each.until;
  };
  const auto current = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  if (current != mappings_.end() && holds(*current)) return &*current;
  const auto former = std::ranges::find_if(former_, holds);
  return former != former_.end() ? &*former : nullptr;
}

void AddressSpace::open_module(Mapping& mapping) {
  if (mapping.path == vdso_name || mapping.path.starts_with('/')) {
    mapping.module = modules_.open(pid_, mapping.path, mapping.inode);
    const std::optional<ElfFile>& file = mapping.module->file;
    const std::optional<std::uint64_t> code = file ? file->address_of_code(mapping.offset) : std::nullopt;
    mapping.bias = mapping.begin - code.value_or(mapping.offset);
    mapping.is_data =
        mapping.is_data && !(file && file->has_code_segment_in(mapping.offset, mapping.end - mapping.begin));
    // Some compilers put their code in a memory file.
    if (file || !(mapping.path.starts_with("/memfd:") || mapping.path.starts_with("/dev/"))) return;
  }
  if (!generated_) generated_ = modules_.add_generated(pid_);
  mapping.module = generated_;
  mapping.bias = 0;
}

Place* AddressSpace::find(std::uint64_t address, Nanoseconds time) {
  if (is_stale_ && !has_read_in_round_) read_mappings();
  Mapping* mapping = mapping_at(address, time);
  if (mapping == nullptr && !has_read_in_round_ && now_ >= next_reading_) {
    read_mappings();
    mapping = mapping_at(address, time);
  }
  if (mapping == nullptr) return nullptr;
  if (!mapping->module) open_module(*mapping);
  return mapping->is_data ? nullptr : &mapping->module->place_at(address - mapping->bias);
}

}  // namespace frametap::stacks
