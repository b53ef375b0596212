// Code that has been seen in a stack: a file, what one process has generated, or the Python of all processes.
#pragma once

#include <optional>
#include <unordered_map>

#include "model/stacks.h"
#include "stacks/unwind_table.h"

namespace frametap::stacks {

struct Module;

/// One address in a module.
struct Place {
  Module* module;
  std::uint64_t offset;
  UnwindRule rule;
  AddressId id = no_address;  ///< Once it is in the capture.
  CodeName name;              ///< Of a line of Python, or of a function that `top` has shown.
};

struct Module {
  Module(CodeModule its_row, std::optional<ElfFile> its_file) : row(std::move(its_row)), file(std::move(its_file)) {}

  Place& place_at(std::uint64_t offset) {
    if (const auto known = places.find(offset); known != places.end()) return known->second;
    if (file && !table) table.emplace(*file);
    UnwindRule rule = table ? table->rule_at(*file, offset) : UnwindRule{.function_start = offset};
    // A file that cannot be read may well be built without frame pointers.
    if (!file && row.kind == CodeModule::Kind::file) rule.state = UnwindRule::State::damaged;
    return places.emplace(offset, Place{this, offset, std::move(rule)}).first->second;
  }

  CodeModule row;
  std::optional<ElfFile> file;
  std::optional<UnwindTable> table;
  std::unordered_map<std::uint64_t, Place> places;
  std::int64_t pid = 0;  ///< Of generated code.
  bool is_recorder = false;
  bool is_stored = false;         ///< Its row is in the capture.
  std::uint64_t stack_count = 0;  ///< Of the stacks that it is in.
  std::uint64_t last_stack = 0;
};

}  // namespace frametap::stacks
