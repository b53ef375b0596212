#include "memory/ledger.h"

namespace frametap::inline memory {

Ledger::Level& Ledger::touch(const std::string& category) {
  const auto [entry, is_new] = levels_.try_emplace(category);
  before_.try_emplace(category, is_new ? std::nullopt : std::optional(entry->second));
  return entry->second;
}

void Ledger::count(const Holding& holding, int sign) {
  const auto count_in = [&](const std::string& category, bool is_detail) {
    Level& level = touch(category);
    // A sum with one estimate in it is an estimate.
    if (holding.source != memory_source::exact) level.source = holding.source;
    level.is_detail = is_detail;
    level.bytes += sign * holding.bytes;
    level.objects = level.objects.value_or(0) + sign;
  };
  count_in(holding.category, false);
  if (holding.is_in_total) count_in(total_gpu_memory, false);
  if (!holding.kind.empty()) count_in(holding.category + ": " + holding.kind, true);
  if (holding.label.empty()) return;
  if (labels_.size() < most_labels) labels_.insert(holding.label);
  count_in(holding.category + (labels_.contains(holding.label) ? ": \"" + holding.label + '"' : ": other labels"),
           true);
}

void Ledger::set(const std::string& category, const char* source, std::int64_t bytes) {
  touch(category) = {source, false, bytes};
}

void Ledger::empty_all() {
  for (const auto& [category, ignored] : levels_) {
    Level& level = touch(category);
    level.bytes = 0;
    if (level.objects) level.objects = 0;
  }
}

Ledger::Levels Ledger::take_changes() {
  Levels changes;
  for (const auto& [category, before] : before_) {
    if (const Level& level = levels_[category]; before != level) changes[category] = level;
  }
  before_.clear();
  return changes;
}

}  // namespace frametap::inline memory
