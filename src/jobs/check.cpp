#include "jobs/check.h"

#include <unistd.h>

#include <fmt/format.h>
#include "base/message.h"
#include "base/text.h"
#include "check/trial.h"
#include "jobs/abilities.h"
#include "launch/environment.h"
#include "output/document.h"
#include "system/machine.h"

namespace frametap::inline jobs {
namespace {

/// People paste this into bug reports, so it has no path, user, host, variable or serial number.
Table describe_checked_machine(const Survey& survey) {
  std::vector<Row> rows = {{"frametap", FRAMETAP_VERSION}, {"System", describe_system()}};
  if (const std::string governor = cpu_governor(); !governor.empty()) rows.push_back({"CPU governor", governor});
  rows.push_back({"Thread states", best_thread_states()});
  for (std::size_t index = 0; index < survey.gpus.size(); ++index) {
    const Gpu& gpu = survey.gpus[index];
    const std::string title = fmt::format("GPU {}", index);
    rows.push_back({title, gpu.text(&Sighting::name)});
    for (const Sighting& seen : gpu.sightings) {
      constexpr const char* sources[] = {"NVML", "Vulkan", "OpenGL", "kernel"};
      std::vector<std::string> parts = {seen.api_version.get(), seen.driver.get()};
      if (seen.name.get() != gpu.text(&Sighting::name)) parts.push_back(seen.name.get());
      std::erase(parts, "");
      const Row row = {title + ", " + sources[static_cast<std::size_t>(seen.source)], join(parts, ", ")};
      if (!parts.empty() && row != rows.back()) rows.push_back(row);
    }
  }
  return {.columns = {{"Name", Quantity::text}, {"Value", Quantity::text, Column::Overflow::wrapped}},
          .next_row = rows_from(std::move(rows))};
}

Table table_of_checks(const std::vector<CheckRow>& results) {
  std::vector<Row> rows;
  for (const auto& [check, device, outcome] : results) {
    rows.push_back({check, device, outcome.expected, outcome.measured.empty() ? Cell() : outcome.measured,
                    outcome.kind == Answer::Kind::ok      ? "ok"
                    : outcome.kind == Answer::Kind::wrong ? "wrong"
                                                          : "skipped: " + outcome.reason});
  }
  using enum Quantity;
  return {.columns = {{"Check", text},
                      {"Device", text},
                      {"Expected", text},
                      {"Measured", text},
                      {"Result", text, Column::Overflow::wrapped}},
          .next_row = rows_from(std::move(rows))};
}

std::vector<const Check*> chosen_checks(const std::vector<std::string>& names) {
  std::vector<const Check*> named;
  for (const std::string& name : names) named.push_back(&find_check(name));
  std::vector<const Check*> checks(all_checks().begin(), all_checks().end());
  std::erase_if(checks, [&](const Check* check) { return !named.empty() && std::ranges::count(named, check) == 0; });
  return checks;
}

}  // namespace

bool run_check(const CheckOptions& options) {
  using Clock = std::chrono::steady_clock;
  constexpr Nanoseconds least_time_to_start = std::chrono::seconds(6);
  const Format format = parse_format(options.format);
  const std::vector<const Check*> checks = chosen_checks(options.only);
  find_recorder();
  if (isatty(STDERR_FILENO) != 0)
    say("checking each GPU. This takes a few seconds, and works best on an idle machine.");

  const Clock::time_point began = Clock::now();
  // A short --timeout must not make a sound driver look hung, and a long one is for a machine that is slow to start.
  const Nanoseconds time_to_start = std::max(least_time_to_start, options.timeout * 2 / 5);
  const Survey survey = survey_gpus(time_to_start);
  const std::vector<CheckRow> rows =
      run_trials(find_subjects(survey, time_to_start), checks, time_to_start, began + options.timeout);

  Document document(stdout, false);
  if (format.kind->is_for_people) document.add("machine", "Machine", describe_checked_machine(survey), format);
  document.add("checks", "Checks", table_of_checks(rows), format);
  document.finish();
  std::fflush(stdout);

  const auto count = [&](Answer::Kind kind) {
    return std::ranges::count(rows, kind, [](const CheckRow& row) { return row.outcome.kind; });
  };
  const auto wrong = count(Answer::Kind::wrong);
  if (std::ranges::any_of(
          rows, [](const CheckRow& row) { return row.outcome.measured.find("did not answer") != std::string::npos; }))
    say("a driver may only be slow to start, as NVIDIA's is on many GPUs without persistence mode. A higher --timeout "
        "gives it longer.");
  say(fmt::format("{} ok, {} wrong and {} skipped, in {:.1f} s.{}", count(Answer::Kind::ok), wrong,
                  count(Answer::Kind::skipped), to_seconds(Clock::now() - began),
                  wrong > 0 ? " For a bug report:\nframetap check -f markdown" : ""));
  return wrong == 0;
}

std::vector<std::string> check_names() {
  std::vector<std::string> names;
  for (const Check* check : all_checks()) names.emplace_back(check->name);
  return names;
}

}  // namespace frametap::inline jobs
