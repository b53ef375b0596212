#include "collect/sources/stacks/code_to_name.h"

#include "symbols/naming.h"
#include "symbols/symbol_tables.h"

namespace frametap::inline collect {

NamedCode CodeToName::name() && {
  constexpr std::chrono::seconds patience_for_downloads(5);
  NamedCode named;
  const auto keep = [&named](std::vector<symbols::WantedAddress>& addresses) {
    for (symbols::WantedAddress& address : addresses) {
      for (CodeName& name : address.names) name.address = address.id, named.names.push_back(std::move(name));
    }
  };
  std::vector<symbols::ModuleToName> files;
  for (auto& [module, row, addresses, is_worth_a_download] : modules) {
    if (addresses.empty()) continue;
    if (row.kind == CodeModule::Kind::generated) {
      std::ranges::sort(addresses, {}, &symbols::WantedAddress::offset);
      symbols::name_from_perf_map(module->pid, started, addresses);
      keep(addresses);
    } else {
      files.push_back({&row, module->file ? &*module->file : nullptr, std::move(addresses), is_worth_a_download});
    }
  }

  symbols::DebugFiles debug_files(folders, patience_for_downloads);
  name_modules(files, debug_files);
  std::vector<CodeModule*> stripped;
  for (symbols::ModuleToName& module : files) {
    keep(module.addresses);
    named.lacks_libdw = named.lacks_libdw || module.lacks_libdw;
    // The C library is at the root of every stack, and its few unnamed functions there are of no interest.
    const auto unnamed = std::ranges::count_if(module.addresses, [](const auto& each) { return each.names.empty(); });
    if (module.is_worth_a_download && unnamed > 4) stripped.push_back(module.row);
  }
  symbols::find_debug_packages(stripped);
  for (const CodeModule* row : stripped) named.stripped.push_back(*row);
  return named;
}

}  // namespace frametap::inline collect
