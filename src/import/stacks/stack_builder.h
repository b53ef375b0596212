// Gathers the stacks of another tool's file, in bounded memory, into the tables of model/stacks.h.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/sink.h"

namespace frametap::inline importers {

class StackBuilder {
 public:
  static constexpr char kernel_module[] = "[kernel]";

  /// An address with no name, in an unknown module. Once memory is used up it is no_address, which cuts a stack.
  AddressId add_address(std::uint64_t address);
  void place(AddressId id, std::string_view module, std::uint64_t offset, std::uint64_t function_start);
  /// Takes the outermost function of an address first. The symbol may be mangled or not, or empty if it is unknown.
  void name(AddressId id, std::string_view symbol, std::string_view file = "", std::uint32_t line = 0);

  /// The innermost frame is first. Returns no_stack if there is none, or once memory is used up.
  StackId add_stack(std::span<const AddressId> frames);

  void give(CaptureSink& sink) const;

 private:
  bool take_room(std::size_t bytes);
  ModuleId module_of(std::string_view path);

  std::map<std::string, ModuleId, std::less<>> modules_;
  ById<AddressId, CodeAddress> addresses_;
  std::vector<CodeName> names_;
  ById<StackId, StackNode> nodes_;
  std::unordered_map<std::uint64_t, StackId> known_nodes_;
  std::size_t bytes_ = 0;
};

}  // namespace frametap::inline importers
