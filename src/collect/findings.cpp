#include "collect/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "collect/finding_words.h"
#include "wire/shared_memory.h"

namespace frametap::inline collect {
namespace {

constexpr std::size_t most_subjects = 5;

}  // namespace

void Findings::add(Finding finding, const std::string& subject, std::uint64_t count) {
  Entry& entry = entries_[finding];
  entry.count += count;
  entry.changed = true;
  if (std::find(entry.subjects.begin(), entry.subjects.end(), subject) != entry.subjects.end()) return;
  entry.has_more_subjects = entry.subjects.size() == most_subjects;
  if (!entry.has_more_subjects) entry.subjects.push_back(subject);
}

bool Findings::add_obstacle(Linkage linkage, const std::string& program) {
  if (linkage == Linkage::is_static) add(Finding::static_program, program);
  if (linkage == Linkage::is_32_bit) add(Finding::program_32_bit, program);
  if (linkage == Linkage::foreign) add(Finding::foreign_program, program);
  if (linkage == Linkage::privileged) add(Finding::privileged_program, program);
  return linkage != Linkage::dynamic;
}

bool Findings::has_gap() const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [](const auto& entry) { return wording_of(entry.first).kind != Diagnostic::Kind::note; });
}

Diagnostic Findings::diagnostic_of(Finding finding, const Entry& entry) {
  const Wording wording = wording_of(finding);
  std::string subjects = entry.subjects.front();
  if (entry.subjects.size() > 1) {
    subjects += fmt::format(" (also {}{})", fmt::join(entry.subjects.begin() + 1, entry.subjects.end(), ", "),
                            entry.has_more_subjects ? " and others" : "");
  }
  return {wording.name, wording.kind, entry.count,
          fmt::format(fmt::runtime(wording.message), fmt::arg("subjects", subjects),
                      fmt::arg("count", group_digits(std::to_string(entry.count))),
                      fmt::arg("max_threads", wire::max_threads))};
}

std::vector<Diagnostic> Findings::all() const {
  std::vector<Diagnostic> diagnostics;
  for (const auto& [finding, entry] : entries_) diagnostics.push_back(diagnostic_of(finding, entry));
  return diagnostics;
}

std::vector<Diagnostic> Findings::take_changed() {
  std::vector<Diagnostic> changed;
  for (auto& [finding, entry] : entries_) {
    if (std::exchange(entry.changed, false)) changed.push_back(diagnostic_of(finding, entry));
  }
  return changed;
}

}  // namespace frametap::inline collect
