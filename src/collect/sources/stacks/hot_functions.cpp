#include "collect/sources/stacks/hot_functions.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "symbols/symbol_tables.h"

namespace frametap::inline collect {
namespace {

constexpr Nanoseconds hot_period = std::chrono::seconds(2);
constexpr std::size_t most_hot_functions = 8;

/// A name is kept with its place, so each function costs one search.
void name_once(stacks::Place& place) {
  const stacks::Module& module = *place.module;
  if (!place.name.function.empty()) return;
  symbols::WantedAddress address{no_address, place.offset, place.rule.function_start};
  if (module.file) symbols::name_from_symbols(*module.file, {&address, 1});
  if (module.file && address.names.empty())
    symbols::name_indirect_functions(*module.file, module.row.path, {&address, 1});
  place.name.function =
      !address.names.empty() ? address.names.front().function : unnamed_function(module.row, place.rule.function_start);
}

}  // namespace

void HotFunctions::add(Nanoseconds time, Nanoseconds weight, std::span<const stacks::Frame> frames) {
  const auto python = std::ranges::find_if(frames, [](const stacks::Frame& frame) {
    return frame.place != nullptr && frame.place->module->row.kind == CodeModule::Kind::python;
  });
  if (stacks::Place* place = (python != frames.end() ? *python : frames.front()).place)
    recent_.push_back({time, weight, place});
  while (!recent_.empty() && recent_.front().time < time - hot_period) recent_.pop_front();
}

std::vector<live::HotFunction> HotFunctions::hottest(Nanoseconds now) {
  std::map<std::tuple<const stacks::Module*, std::uint64_t, std::string>, Seen> sums;
  for (const auto& [time, weight, place] : recent_) {
    const CodeModule::Kind kind = place->module->row.kind;
    const std::tuple key{place->module, kind == CodeModule::Kind::file ? place->rule.function_start : 0,
                         kind == CodeModule::Kind::python ? place->name.file + ':' + place->name.function : ""};
    if (time >= now - hot_period) sums.try_emplace(key, Seen{.place = place}).first->second.weight += weight;
  }
  std::vector<Seen> ranked;
  for (const auto& [key, sum] : sums) ranked.push_back(sum);
  std::ranges::stable_sort(ranked, std::greater(), &Seen::weight);
  ranked.resize(std::min(ranked.size(), most_hot_functions));
  std::vector<live::HotFunction> functions;
  for (const Seen& each : ranked) {
    stacks::Module& module = *each.place->module;
    stacks::Place& start =
        module.row.kind == CodeModule::Kind::file ? module.place_at(each.place->rule.function_start) : *each.place;
    name_once(start);
    functions.push_back({start.name.function, std::filesystem::path(module.row.path).filename(),
                         to_seconds(each.weight) / to_seconds(std::min(now, hot_period))});
  }
  return functions;
}

}  // namespace frametap::inline collect
