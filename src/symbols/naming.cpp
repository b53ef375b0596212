#include "symbols/naming.h"

#include <atomic>
#include <future>
#include <thread>

#include <utility>
#include "base/message.h"
#include "model/diagnostics.h"
#include "symbols/dwarf_names.h"
#include "symbols/symbol_tables.h"

namespace frametap::symbols {
namespace {

void name_module(ModuleToName& module, DebugFiles& debug_files) {
  std::ranges::sort(module.addresses, {}, &WantedAddress::offset);
  const stacks::ElfFile* own = module.file != nullptr && module.file->is_unchanged() ? module.file : nullptr;
  // It is in every stack, and its lines are not worth the time that they take to unpack.
  const std::string& path = module.row->path;
  const bool is_c_library = path.find("/libc.so") != std::string::npos || path.find("/ld-linux") != std::string::npos;
  std::optional<stacks::ElfFile> other;
  if (own == nullptr || !own->section(".debug_info")) {
    other = debug_files.find(*module.row, own);
    if (module.is_worth_a_download && !(other && other->section(".debug_info"))) {
      if (std::optional<stacks::ElfFile> downloaded = debug_files.download(*module.row)) other = std::move(downloaded);
    }
  }
  for (const stacks::ElfFile* file : {other ? &std::as_const(*other) : nullptr, own}) {
    if (file == nullptr) continue;
    name_from_symbols(*file, module.addresses);
    if (is_c_library) continue;
    name_from_dwarf(*file, module.addresses);
    module.lacks_libdw = module.lacks_libdw || (file->section(".debug_info") && !has_libdw());
  }
  if (own != nullptr && !other) name_indirect_functions(*own, module.row->path, module.addresses);
  for (WantedAddress& address : module.addresses) {
    for (CodeName& name : address.names) name.address = address.id;
  }
}

class NamedCapture final : public CaptureReader {
 public:
  NamedCapture(std::unique_ptr<CaptureReader> inner, std::vector<CodeName> names)
      : inner_(std::move(inner)), names_(std::move(names)) {}

  [[nodiscard]] const Capture& capture() const override { return inner_->capture(); }
  [[nodiscard]] BatchSource spans() const override { return inner_->spans(); }

  /// The new names are one more block, after the capture's own.
  bool read_rows(std::size_t block, AllTables::AnyRows rows) const override {
    if (inner_->read_rows(block, rows)) return true;
    auto* const* names = std::get_if<std::vector<CodeName>*>(&rows);
    if (names == nullptr || names_.empty() || (block > 0 && !inner_->read_rows(block - 1, rows))) return false;
    return **names = names_, true;
  }

 private:
  std::unique_ptr<CaptureReader> inner_;
  std::vector<CodeName> names_;
};

}  // namespace

void name_modules(std::vector<ModuleToName>& modules, DebugFiles& debug_files) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t at = 0; (at = next++) < modules.size();) name_module(modules[at], debug_files);
  };
  // Where no thread can be started, the work is deferred, and so done here.
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>({std::thread::hardware_concurrency(), modules.size(), 4}))
    helpers.push_back(std::async(work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

std::unique_ptr<CaptureReader> with_symbols(std::unique_ptr<CaptureReader> reader,
                                            const std::vector<std::string>& folders) {
  std::map<ModuleId, CodeModule> rows;
  for_each_row<CodeModule>(*reader, [&](const CodeModule& row) { rows[row.id] = row; });
  std::map<AddressId, bool> has_line;
  for_each_row<CodeName>(*reader, [&](const CodeName& name) { has_line[name.address] = name.line != 0; });
  std::map<ModuleId, std::vector<WantedAddress>> addresses;
  std::uint32_t count = 0;
  for_each_row<CodeAddress>(*reader, [&](const CodeAddress& row) {
    if (const AddressId id{count++}; !has_line[id])
      addresses[row.module].push_back({id, row.offset, row.function_start});
  });

  std::vector<ModuleToName> modules;
  for (auto& [id, its] : addresses) {
    if (!rows[id].build_id.empty()) modules.push_back({&rows[id], nullptr, std::move(its)});
  }
  DebugFiles debug_files(folders, std::chrono::hours(1));
  name_modules(modules, debug_files);
  std::vector<CodeName> names;
  for (const ModuleToName& module : modules) {
    for (const WantedAddress& address : module.addresses)
      names.insert(names.end(), address.names.begin(), address.names.end());
  }
  if (std::ranges::any_of(modules, &ModuleToName::lacks_libdw)) warn(diagnostics::no_libdw.message);
  return std::make_unique<NamedCapture>(std::move(reader), std::move(names));
}

}  // namespace frametap::symbols
