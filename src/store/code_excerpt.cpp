#include "store/code_excerpt.h"

namespace frametap::store {

CodeExcerpt::CodeExcerpt(const CaptureReader& reader, Writer& writer) : reader_(reader), writer_(writer) {
  for_each_row<StackNode>(reader, [this](StackNode node) {
    // A damaged file must not make a loop.
    if (index_of(node.caller) >= nodes_.size()) node.caller = no_stack;
    nodes_.add(node), new_stacks_.add(no_stack);
  });
  for_each_row<CodeAddress>(reader,
                            [this](const CodeAddress& row) { addresses_.add(row), new_addresses_.add(no_address); });
}

AddressId CodeExcerpt::copy(AddressId address) {
  if (index_of(address) >= addresses_.size()) return no_address;
  if (new_addresses_[address] != no_address) return new_addresses_[address];
  CodeAddress row = addresses_[address];
  row.module = new_modules_.try_emplace(row.module, static_cast<ModuleId>(new_modules_.size())).first->second;
  writer_.add(row);
  return new_addresses_[address] = AddressId{address_count_++};
}

StackId CodeExcerpt::copy(StackId stack) {
  if (index_of(stack) >= nodes_.size()) return no_stack;
  std::vector<StackId> missing;
  for (StackId at = stack; at != no_stack && new_stacks_[at] == no_stack; at = nodes_[at].caller) missing.push_back(at);
  for (; !missing.empty(); missing.pop_back()) {
    const auto [caller, address] = nodes_[missing.back()];
    writer_.add(StackNode{caller != no_stack ? new_stacks_[caller] : no_stack, copy(address)});
    new_stacks_[missing.back()] = StackId{stack_count_++};
  }
  return new_stacks_[stack];
}

void CodeExcerpt::finish() {
  std::map<ModuleId, CodeModule> modules;
  for_each_row<CodeModule>(reader_, [&](const CodeModule& row) {
    if (const auto used = new_modules_.find(row.id); used != new_modules_.end())
      (modules[used->second] = row).id = used->second;
  });
  for (const auto& [id, row] : modules) writer_.add(row);
  for_each_row<CodeName>(reader_, [this](CodeName name) {
    name.address = index_of(name.address) < addresses_.size() ? new_addresses_[name.address] : no_address;
    if (name.address != no_address) writer_.add(name);
  });
}

}  // namespace frametap::store
