#include "analysis/stacks/call_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include "base/text.h"

namespace frametap::inline analysis {
namespace {

constexpr std::size_t deepest_stack = 2048;

bool only_dispatches(const std::string& name) {
  return name.starts_with("_PyEval_") || name.find("ectorcall") != std::string::npos || name == "_PyObject_MakeTpCall";
}

}  // namespace

CallStacks::CallStacks(const CaptureReader& reader) {
  functions_.add({"[cut]"});
  for_each_row<StackNode>(reader, [this](const StackNode& node) { nodes_.push_back(node); });
  read_addresses(reader);
  const Capture& capture = reader.capture();
  for (const NameId id : nodes_.empty() ? std::vector<NameId>() : capture.names.ids()) {
    if (const Name& name = capture.names[id]; is_call(name.category))
      calls_[id] = functions_.add({name.text, info(name.category.api).name, "", Owner::system, true});
  }
}

void CallStacks::read_addresses(const CaptureReader& reader) {
  std::map<ModuleId, CodeModule> modules;
  for_each_row<CodeModule>(reader, [&](const CodeModule& row) { modules[row.id] = row; });
  ById<AddressId, CodeAddress> addresses;
  for_each_row<CodeAddress>(reader, [&](const CodeAddress& row) { addresses.add(row); });
  ById<AddressId, std::vector<CodeName>> names(addresses.size());
  std::map<ModuleId, bool> has_lines;
  for_each_row<CodeName>(reader, [&](const CodeName& row) {
    if (index_of(row.address) >= names.size()) return;
    if (!row.is_inlined) names[row.address].clear();
    names[row.address].push_back(row);
    if (row.line != 0) has_lines[addresses[row.address].module] = true;
  });
  std::vector<std::string> homes;
  for (const auto& [id, module] : modules) {
    if (std::string home = home_of(module); !home.empty() && homes.size() < 100) homes.push_back(std::move(home));
  }
  std::map<ModuleId, Owner> owners;
  for (const auto& [id, module] : modules) owners[id] = owner_of_module(module, has_lines[id], homes);

  std::set<ModuleId> drivers;
  for (const auto& [id, module] : modules) {
    if (is_graphics_driver(module)) drivers.insert(id);
  }
  // Two static functions may have one name.
  std::unordered_map<std::string, FunctionId> known;
  for (const AddressId id : addresses.ids()) {
    const CodeModule& module = modules[addresses[id].module];
    std::vector<StackFrame> frames;
    if (names[id].empty()) names[id].emplace_back();
    for (const CodeName& name : names[id]) {
      const bool is_named = !name.function.empty();
      const std::string text = is_named ? name.function : unnamed_function(module, addresses[id].function_start);
      const auto [entry, is_new] = known.try_emplace(text + '\n' + module.path + '\n' + name.file);
      if (is_new)
        entry->second = functions_.add({text, file_name(module.path), name.file,
                                        owner_of_function(owners[module.id], module, name.function, name.file),
                                        is_named, is_named ? "" : module.debug_package, drivers.contains(module.id),
                                        is_spin_loop(module, name.function)});
      frames.push_back({entry->second, name.line});
    }
    frames_.add(std::move(frames));
  }
}

std::vector<StackFrame> CallStacks::frames_of(StackId stack, NameId call) const {
  std::vector<StackFrame> frames;
  frames.reserve(16);
  if (const auto found = calls_.find(call); found != calls_.end()) frames.push_back({found->second});
  // Glue is left out above the first frame of any other code that it has called.
  bool is_above_other_code = false;
  const auto add = [&](StackFrame frame) {
    const Owner owner = functions_[frame.function].owner;
    const bool is_python = std::string_view(functions_[frame.function].module) == python_module;
    is_above_other_code = is_above_other_code || owner > Owner::system || is_python;
    if (owner == Owner::glue &&
        (is_above_other_code || (!frames.empty() && only_dispatches(functions_[frame.function].name))))
      return;
    // Where a line of Python itself takes the time, the interpreter's loop is not shown below it.
    if (is_python && frames.size() == 1 && only_dispatches(functions_[frames.back().function].name)) frames.clear();
    if (frame.function != cut || frames.empty() || frames.back().function != cut) frames.push_back(frame);
  };
  for (std::size_t below = nodes_.size(); stack != no_stack || frames.empty();) {
    if (index_of(stack) >= below || frames.size() >= deepest_stack) {
      add({cut});
      break;
    }
    const StackNode& node = nodes_[below = index_of(stack)];
    if (index_of(node.address) >= frames_.size())
      add({cut});
    else
      std::for_each(frames_[node.address].rbegin(), frames_[node.address].rend(), add);
    stack = node.caller;
  }
  std::ranges::reverse(frames);
  return frames;
}

std::size_t CallStacks::own_frame(std::span<const StackFrame> frames) const {
  std::size_t best = 0;
  for (std::size_t at = 0; at < frames.size(); ++at) {
    const Function &function = functions_[frames[at].function], &so_far = functions_[frames[best].function];
    // A main that only runs a library's loop says nothing. In a stripped program, it is what the C library calls first.
    const bool is_main =
        so_far.name == "main" || (!so_far.is_named && so_far.owner == Owner::app && best > 0 && best <= 3 &&
                                  functions_[frames[best - 1].function].module.starts_with("libc."));
    const bool is_just_main = is_main && frames[best].line == 0 && function.owner == Owner::library;
    if (std::max(function.owner, Owner::system) >= so_far.owner || is_just_main) best = at;
  }
  return best;
}

CallStacks::Activity CallStacks::activity_in(StackId stack) const {
  const std::vector<StackFrame> frames = frames_of(stack);
  // A driver may call the app back, and a thread of the driver's own has no calls to hold its time.
  const std::span<const StackFrame> called = std::span(frames).subspan(own_frame(frames) + 1);
  if (std::ranges::any_of(called, [this](StackFrame frame) { return functions_[frame.function].is_of_driver; }))
    return Activity::driver;
  return functions_[frames.back().function].only_waits ? Activity::spin : Activity::code;
}

StackFrame CallStacks::call_site(StackId stack) const {
  const std::vector<StackFrame> frames = frames_of(stack);
  const std::size_t own = own_frame(frames);
  const std::string& module = functions_[frames[own].function].module;
  for (std::size_t at = own + 1; at-- > 0 && own - at < 4 && functions_[frames[at].function].module == module;) {
    if (const Function& function = functions_[frames[at].function]; function.is_named && function.name != "main")
      return frames[at];
  }
  return frames[own];
}

std::string CallStacks::location_of(StackFrame frame) const {
  return frame.line != 0 ? fmt::format("{}:{}", file_name(functions_[frame.function].file), frame.line) : "";
}

std::string CallStacks::describe(StackFrame frame) const {
  const Function& function = functions_[frame.function];
  const std::string place = frame.line != 0                    ? location_of(frame)
                            : function.module == python_module ? file_name(function.file)
                                                               : function.module;
  return function.is_named && !place.empty() ? fmt::format("{} ({})", function.name, place) : function.name;
}

std::vector<std::string> CallStacks::portable_names(std::span<const StackFrame> frames) const {
  std::vector<std::string> names;
  for (const StackFrame& frame : frames) {
    const Function& function = functions_[frame.function];
    const std::string& name = function.is_named || function.module.empty() ? function.name : function.module;
    if (function.is_named || names.empty() || names.back() != name) names.push_back(name);
  }
  return names;
}

std::string CallStacks::folded(std::span<const StackFrame> frames) const {
  std::string text;
  for (const StackFrame& frame : frames) {
    const std::size_t start = text.size() + (text.empty() ? 0 : 1);
    text.append(text.empty() ? "" : ";").append(functions_[frame.function].name);
    std::replace(text.begin() + static_cast<std::ptrdiff_t>(start), text.end(), ';', ',');
  }
  return text;
}

}  // namespace frametap::inline analysis
