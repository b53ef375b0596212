// Gives ids to stacks and to the addresses in them, writes those to the capture, and names them.
#pragma once

#include <ctime>
#include <unordered_map>

#include "collect/sources/stacks/code_to_name.h"
#include "collect/target.h"
#include "stacks/address_space.h"
#include "stacks/unwinder.h"

namespace frametap::inline collect {

class CodeTable {
 public:
  /// `folders` are those of --symbols.
  CodeTable(Target& target, std::vector<std::string> folders) : target_(target), folders_(std::move(folders)) {}

  StackId add(std::span<const stacks::Frame> frames);

  [[nodiscard]] CodeToName to_name(const std::vector<std::shared_ptr<stacks::Module>>& modules) const;
  /// Writes the names of these modules' addresses.
  void name(const std::vector<std::shared_ptr<stacks::Module>>& modules);

 private:
  AddressId id_of(stacks::Place& place);

  Target& target_;
  std::vector<std::string> folders_;
  std::time_t started_ = std::time(nullptr);
  std::unordered_map<std::uint64_t, StackId> nodes_;  ///< By their caller and their address.
  std::uint32_t node_count_ = 0, address_count_ = 0, module_count_ = 0;
  std::uint64_t stack_count_ = 0;
};

}  // namespace frametap::inline collect
