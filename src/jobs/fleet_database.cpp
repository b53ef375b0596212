#include "jobs/fleet_database.h"

namespace frametap::inline jobs {

void fill_with_fleet(const CaptureDatabase& database, Fleet& fleet, const TablesRead* wanted) {
  std::vector<CaptureLabel> labels = fleet.files();
  const auto next_id = fleet.map<std::string>(
      [&](std::size_t index) { return capture_id(labels[index].path, fingerprint_of(labels[index].path)); });
  // Copies of one file in several folders are told apart, since the user has named each.
  std::map<std::string, int> uses;
  for (CaptureLabel& label : labels) {
    label.id = next_id().value_or("");
    if (const int use = ++uses[label.id]; use > 1) label.id += fmt::format("-{}", use);
  }
  const auto add = [&](std::size_t index) {
    database.add(labels[index], *fleet.open(index, wanted == nullptr || wanted->has_arguments()), fleet.choice().filter,
                 wanted);
    return true;
  };
  const auto next = fleet.map<bool>(
      add, [&](std::size_t index, const std::string& why) { database.add_skipped(labels[index], why); });
  while (next()) {
  }
  database.finish();
}

void fill_with_one(const CaptureDatabase& database, const CaptureReader& reader, const InputChoice& input,
                   const TablesRead* wanted) {
  const bool needs_id = wanted == nullptr || wanted->names.contains(captures_table.name);
  database.add({.id = needs_id ? capture_id(input.path, fingerprint_of(input.path)) : "",
                .path = input.path,
                .flags = input.as_typed()},
               reader, input.filter, wanted);
  database.finish();
}

}  // namespace frametap::inline jobs
