#include "collect/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/diagnostics.h"
#include "wire/shared_memory.h"

namespace frametap::inline collect {
namespace {

constexpr std::size_t most_subjects = 5;

}  // namespace

void Findings::add(const DiagnosticType& type, const std::string& subject, std::uint64_t count) {
  Entry& entry = has(type) ? *std::ranges::find(entries_, &type, &Entry::type) : entries_.emplace_back(Entry{&type});
  entry.count += count;
  entry.changed = true;
  if (std::find(entry.subjects.begin(), entry.subjects.end(), subject) != entry.subjects.end()) return;
  entry.has_more_subjects = entry.subjects.size() == most_subjects;
  if (!entry.has_more_subjects) entry.subjects.push_back(subject);
}

bool Findings::add_obstacle(Linkage linkage, const std::string& program) {
  if (linkage == Linkage::is_static) add(diagnostics::static_program, program);
  if (linkage == Linkage::is_32_bit) add(diagnostics::program_32_bit, program);
  if (linkage == Linkage::foreign) add(diagnostics::foreign_program, program);
  if (linkage == Linkage::privileged) add(diagnostics::setuid_program, program);
  return linkage != Linkage::dynamic;
}

bool Findings::has_gap() const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [](const auto& entry) { return entry.type->kind != Diagnostic::Kind::note; });
}

Diagnostic Findings::diagnostic_of(const Entry& entry) {
  std::string subjects = entry.subjects.front();
  if (entry.subjects.size() > 1) {
    subjects += fmt::format(" (also {}{})", fmt::join(entry.subjects.begin() + 1, entry.subjects.end(), ", "),
                            entry.has_more_subjects ? " and others" : "");
  }
  return {*entry.type, entry.count,
          fmt::format(fmt::runtime(entry.type->message), fmt::arg("subjects", subjects),
                      fmt::arg("count", group_digits(std::to_string(entry.count))),
                      fmt::arg("max_threads", wire::max_threads))};
}

std::vector<Diagnostic> Findings::all() const {
  std::vector<Diagnostic> diagnostics;
  for (const auto& entry : entries_) diagnostics.push_back(diagnostic_of(entry));
  return diagnostics;
}

std::vector<Diagnostic> Findings::take_changed() {
  std::vector<Diagnostic> changed;
  for (auto& entry : entries_) {
    if (std::exchange(entry.changed, false)) changed.push_back(diagnostic_of(entry));
  }
  return changed;
}

}  // namespace frametap::inline collect
