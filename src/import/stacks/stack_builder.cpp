#include "import/stacks/stack_builder.h"

#include "model/diagnostics.h"
#include "symbols/demangle.h"

namespace frametap::inline importers {
namespace {

constexpr std::size_t most_bytes = 256 << 20;
/// Roughly what a row takes, with its entry in a map.
constexpr std::size_t bytes_a_row = 96;
/// Beyond this, known stacks are stored again under new ids, so a node costs little more than its row.
constexpr std::size_t most_known_nodes = 500'000;
constexpr std::size_t longest_symbol = 16 << 10, longest_path = 4096;
constexpr ModuleId unknown_module{0};

/// The name that frametap's own captures have for it.
std::string plain_name(std::string_view symbol) {
  // A part of a symbol may be only its return type.
  if (symbol.empty() || symbol.size() > longest_symbol) return "";
  // The brackets and spaces in these names of Rust, Go and MSVC are not those of arguments.
  if (symbol.starts_with('<') || symbol.find(".(") != std::string::npos || symbol.find('`') != std::string::npos)
    return std::string(symbol);
  return symbols::function_name(symbols::without_arguments(symbol));
}

}  // namespace

bool StackBuilder::take_room(std::size_t bytes) { return (bytes_ += bytes) <= most_bytes; }

ModuleId StackBuilder::module_of(std::string_view path) {
  path = path.substr(0, longest_path);
  if (const auto known = modules_.find(path); known != modules_.end()) return known->second;
  if (path.empty() || !take_room(bytes_a_row + path.size())) return unknown_module;
  const ModuleId id{static_cast<std::uint32_t>(modules_.size() + 1)};
  modules_.emplace(path, id);
  return id;
}

AddressId StackBuilder::add_address(std::uint64_t address) {
  return take_room(bytes_a_row) ? addresses_.add({unknown_module, address, address}) : no_address;
}

void StackBuilder::place(AddressId id, std::string_view module, std::uint64_t offset, std::uint64_t function_start) {
  addresses_[id] = {module_of(module), offset, function_start};
}

void StackBuilder::name(AddressId id, std::string_view symbol, std::string_view file, std::uint32_t line) {
  if (!take_room(bytes_a_row)) return;
  const bool is_inlined = !names_.empty() && names_.back().address == id;
  CodeName row{id, is_inlined, plain_name(symbol), std::string(file.substr(0, longest_path)), line};
  if (take_room(row.function.size() + row.file.size())) names_.push_back(std::move(row));
}

StackId StackBuilder::add_stack(std::span<const AddressId> frames) {
  if (known_nodes_.size() > most_known_nodes) known_nodes_.clear();
  StackId stack = no_stack;
  for (std::size_t at = frames.size(); at-- > 0;) {
    const std::uint64_t key = std::uint64_t{index_of(stack)} << 32 | index_of(frames[at]);
    if (const auto known = known_nodes_.find(key); known != known_nodes_.end()) {
      stack = known->second;
    } else if (take_room(2 * sizeof(StackNode))) {
      stack = known_nodes_[key] = nodes_.add({stack, frames[at]});
    } else {
      return no_stack;
    }
  }
  return stack;
}

void StackBuilder::give(CaptureSink& sink) const {
  if (nodes_.empty()) return;
  sink.add(CodeModule{.id = unknown_module, .path = "[unknown]"});
  for (const auto& [path, id] : modules_) sink.add(CodeModule{.id = id, .path = path});
  for (const CodeAddress& address : addresses_) sink.add(address);
  for (const CodeName& name : names_) sink.add(name);
  for (const StackNode& node : nodes_) sink.add(node);
  if (bytes_ > most_bytes)
    sink.warn({diagnostics::too_many_names, 1,
               "The file has more different stacks than frametap holds, so some are cut or lack their names. Record "
               "a shorter run, or sample less often."});
}

}  // namespace frametap::inline importers
