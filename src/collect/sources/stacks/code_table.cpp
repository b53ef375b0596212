#include "collect/sources/stacks/code_table.h"

#include "symbols/naming.h"
#include "symbols/symbol_tables.h"

namespace frametap::inline collect {
namespace {

/// Beyond this, known stacks are written again under new ids, so that the collector's memory stays flat.
constexpr std::size_t most_remembered_nodes = 250'000;
/// A module in fewer stacks than this, or in less than a hundredth of them, is worth no download and no advice.
constexpr std::uint64_t fewest_that_matter = 20;
constexpr std::chrono::seconds patience_for_downloads(5);

}  // namespace

AddressId CodeTable::id_of(stacks::Place& place) {
  if (place.id != no_address) return place.id;
  stacks::Module& module = *place.module;
  if (!std::exchange(module.is_stored, true)) {
    module.row.id = ModuleId{module_count_++};
    target_.builder.add(module.row);
  }
  target_.builder.add(CodeAddress{module.row.id, place.offset, place.rule.function_start});
  place.name.address = place.id = AddressId{address_count_++};
  if (module.row.kind == CodeModule::Kind::python) target_.builder.add(place.name);
  return place.id;
}

StackId CodeTable::add(std::span<const stacks::Frame> frames) {
  if (nodes_.size() > most_remembered_nodes) nodes_.clear();
  ++stack_count_;
  StackId stack = no_stack;
  for (std::size_t at = frames.size(); at-- > 0;) {
    stacks::Place* place = frames[at].place;
    const StackNode node{stack, place != nullptr ? id_of(*place) : no_address};
    const auto [entry, is_new] =
        nodes_.try_emplace(std::uint64_t{index_of(node.caller)} << 32 | index_of(node.address), StackId{node_count_});
    if (is_new) ++node_count_, target_.builder.add(node);
    stack = entry->second;
    if (place != nullptr && std::exchange(place->module->last_stack, stack_count_) != stack_count_)
      ++place->module->stack_count;
  }
  return stack;
}

void CodeTable::name(const std::vector<std::shared_ptr<stacks::Module>>& modules) {
  std::vector<symbols::ModuleToName> files;
  const auto write = [this](std::vector<symbols::WantedAddress>& addresses) {
    for (symbols::WantedAddress& address : addresses) {
      for (CodeName& name : address.names) name.address = address.id, target_.builder.add(name);
    }
  };
  for (const auto& module : modules) {
    std::vector<symbols::WantedAddress> addresses;
    for (const auto& [offset, place] : module->places) {
      if (place.id != no_address) addresses.push_back({place.id, offset, place.rule.function_start});
    }
    if (addresses.empty() || module->is_recorder) continue;
    if (module->row.kind == CodeModule::Kind::generated) {
      std::ranges::sort(addresses, {}, &symbols::WantedAddress::offset);
      symbols::name_from_perf_map(module->pid, started_, addresses);
      write(addresses);
    } else {
      files.push_back({&module->row, module->file ? &*module->file : nullptr, std::move(addresses),
                       module->stack_count >= std::max(fewest_that_matter, stack_count_ / 100)});
    }
  }
  symbols::DebugFiles debug_files(folders_, patience_for_downloads);
  name_modules(files, debug_files);

  std::vector<CodeModule*> stripped;
  for (symbols::ModuleToName& module : files) {
    write(module.addresses);
    if (module.lacks_libdw) target_.findings.add(diagnostics::no_libdw);
    // The C library is at the root of every stack, and its few unnamed functions there are of no interest.
    const auto unnamed = std::ranges::count_if(module.addresses, [](const auto& each) { return each.names.empty(); });
    if (module.is_worth_a_download && unnamed > 4) stripped.push_back(module.row);
  }
  symbols::find_debug_packages(stripped);
  for (const CodeModule* row : stripped) target_.builder.add(*row);
}

}  // namespace frametap::inline collect
