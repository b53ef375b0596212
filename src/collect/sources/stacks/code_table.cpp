#include "collect/sources/stacks/code_table.h"

namespace frametap::inline collect {
namespace {

/// A module in fewer stacks than this, or in less than a hundredth of them, is worth no download and no advice.
constexpr std::uint64_t fewest_that_matter = 20;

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
  if (nodes_.size() > StackNode::most_remembered) nodes_.clear();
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

CodeToName CodeTable::to_name(const std::vector<std::shared_ptr<stacks::Module>>& modules) const {
  CodeToName code{{}, folders_, started_};
  for (const auto& module : modules) {
    if (module->is_recorder || !module->is_stored) continue;
    code.modules.push_back(
        {module, module->row, {}, module->stack_count >= std::max(fewest_that_matter, stack_count_ / 100)});
    for (const auto& [offset, place] : module->places) {
      if (place.id != no_address)
        code.modules.back().addresses.push_back({place.id, offset, place.rule.function_start});
    }
  }
  return code;
}

void CodeTable::name(const std::vector<std::shared_ptr<stacks::Module>>& modules) {
  const NamedCode named = to_name(modules).name();
  for (const CodeName& name : named.names) target_.builder.add(name);
  for (const CodeModule& row : named.stripped) target_.builder.add(row);
  if (named.lacks_libdw) target_.findings.add(diagnostics::no_libdw);
}

}  // namespace frametap::inline collect
