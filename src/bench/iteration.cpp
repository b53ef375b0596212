#include "bench/iteration.h"

#include <algorithm>
#include "base/error.h"
#include "base/secrets.h"
#include "import/text/json.h"

namespace frametap::inline bench {
namespace {

using Object = nlohmann::ordered_json;

constexpr int results_version = 1;

Object verdict_json(const std::optional<Iteration::Verdict>& verdict) {
  if (!verdict) return nullptr;
  return {{"against", verdict->against},
          {"verdict", verdict->outcome},
          {"change_pct", verdict->percent ? Object(*verdict->percent) : Object()}};
}

std::optional<Iteration::Verdict> verdict_from(const nlohmann::json& value) {
  if (value.is_null()) return std::nullopt;
  const nlohmann::json& percent = value.at("change_pct");
  return Iteration::Verdict{value.at("against"), value.at("verdict"),
                            percent.is_null() ? std::nullopt : std::optional(percent.get<double>())};
}

Object run_json(const Iteration::Run& run) {
  Object metrics = Object::array();
  for (const auto& [name, id, sample] : run.figures.metrics) {
    Object& entry = metrics.emplace_back(Object{{"name", name}, {"unit", id.unit}, {"value", sample.value}});
    if (sample.standard_error)
      entry["error"] = sample.standard_error->error, entry["freedom"] = sample.standard_error->freedom;
  }
  return {{"files", run.stem},
          {"frames", std::llround(run.figures.frames)},
          {"ended_early", run.figures.ended_early},
          {"contention", run.figures.contention ? Object(*run.figures.contention) : Object()},
          {"conditions", run.figures.conditions},
          {"clocks", run.figures.clocks},
          {"metrics", metrics}};
}

Iteration::Run run_from(const nlohmann::json& value, const std::string& path) {
  Iteration::Run run{value.at("files"), {.conditions = value.at("conditions"), .frames = value.at("frames")}};
  for (auto& [name, condition] : run.figures.conditions) {
    condition = name == "arguments" || name == "options" ? line_without_secrets(condition) : without_secrets(condition);
  }
  run.figures.clocks = value.value("clocks", run.figures.clocks);
  run.figures.ended_early = value.value("ended_early", false);
  if (const nlohmann::json contention = value.value("contention", nlohmann::json()); !contention.is_null())
    run.figures.contention = std::clamp(contention.get<double>(), 0.0, most_contention);
  if (run.stem.find('/') != std::string::npos) fail("{} names a file outside its results folder.", path);
  for (const nlohmann::json& entry : value.at("metrics")) {
    Sample sample{entry.at("value")};
    if (entry.contains("error")) sample.standard_error = {entry.at("error"), entry.at("freedom")};
    const auto [error, freedom] = sample.standard_error.value_or(Sample::StandardError{0, 1});
    const MetricId id = metric::stored_with(entry.at("unit").get<std::string>());
    if ((sample.value < 0 && id.kind != MetricId::Kind::figure) || std::abs(sample.value) > largest_figure ||
        error < 0 || error > largest_figure || freedom < 1)
      fail("{} has a figure that cannot be.", path);
    run.figures.metrics.emplace_back(id, sample).name = entry.at("name");
  }
  return run;
}

Iteration::Outline outline_of(const std::vector<Iteration::Run>& runs) {
  std::map<std::string, std::vector<Sample>> samples;
  Iteration::Outline outline{runs.size()};
  for (const Iteration::Run& run : runs) {
    for (const Metric& each : run.figures.metrics) {
      const bool is_further = each.id.kind >= MetricId::Kind::count || each.name == metric::process_cpu_time.name;
      if (is_further && !samples.contains(each.name)) outline.further.push_back(each.name);
      samples[each.name].push_back(each.sample);
    }
  }
  for (const auto& [name, values] : samples) outline.metrics[name] = typical_value(values);
  return outline;
}

constexpr std::size_t members_before_runs = 15;

/// The members up to the outline. to_json writes only the runs after that, which take most of the time to parse.
std::optional<nlohmann::json> members_up_to_outline(const std::string& text) {
  struct ReachedOutline {};
  using Event = nlohmann::json::parse_event_t;
  nlohmann::json members;
  std::string key;
  const auto collect = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth > 8) throw ReachedOutline{};
    if (depth != 1 || event == Event::object_start || event == Event::array_start) return true;
    if (event == Event::key) return key = value, true;
    members[key] = value;
    if (key == "outline") throw ReachedOutline{};
    return true;
  };
  try {
    std::ignore = nlohmann::json::parse(text, collect, false);
  } catch (const ReachedOutline&) {
    if (members.contains("outline") && members.size() >= members_before_runs) return members;
  }
  return std::nullopt;
}

}  // namespace

std::string to_json(const Iteration& iteration) {
  Object runs = Object::array();
  for (const Iteration::Run& run : iteration.runs) runs.push_back(run_json(run));
  const Iteration::Outline outline = outline_of(iteration.runs);
  const Object all = {{"format_version", results_version},
                      {"benchmark", iteration.benchmark},
                      {"iteration", iteration.number},
                      {"time", iteration.time},
                      {"note", iteration.note},
                      {"commit", iteration.commit},
                      {"arguments", iteration.setup.arguments},
                      {"options", iteration.setup.options},
                      {"pairing", iteration.pairing},
                      {"failure", iteration.failure},
                      {"baseline", iteration.is_baseline},
                      {"reference", verdict_json(iteration.from_reference)},
                      {"previous", verdict_json(iteration.from_previous)},
                      {"gate", iteration.gate},
                      {"outline", {{"runs", outline.runs}, {"metrics", outline.metrics}, {"further", outline.further}}},
                      {"runs", runs}};
  return all.dump(1, '\t', false, Object::error_handler_t::replace) + '\n';
}

Iteration parse_iteration(std::string text, const std::string& path, IterationPart part) {
  const std::optional<nlohmann::json> outline =
      part == IterationPart::outline ? members_up_to_outline(text) : std::nullopt;
  const nlohmann::json all = outline ? *outline : text::parse_json(std::move(text), path);
  try {
    if (const std::int64_t version = all.at("format_version"); version != results_version)
      fail("{} has format version {}, and this frametap reads up to {}. Use a newer one.", path, version,
           results_version);
    Iteration iteration{all.at("benchmark"),
                        all.at("iteration"),
                        all.at("time"),
                        without_secrets(all.at("note").get<std::string>()),
                        all.at("commit"),
                        {line_without_secrets(all.at("arguments")), line_without_secrets(all.at("options"))},
                        all.at("pairing"),
                        all.at("failure"),
                        all.at("baseline"),
                        {},
                        verdict_from(all.at("reference")),
                        verdict_from(all.at("previous")),
                        all.at("gate")};
    if (outline) {
      iteration.outline = {all.at("outline").at("runs"), all.at("outline").at("metrics"),
                           all.at("outline").value("further", std::vector<std::string>())};
      return iteration;
    }
    for (const nlohmann::json& run : all.at("runs")) iteration.runs.push_back(run_from(run, path));
    if (iteration.runs.empty()) fail("{} has no runs.", path);
    iteration.outline = outline_of(iteration.runs);
    return iteration;
  } catch (const nlohmann::json::exception& error) {
    fail("{} is not an iteration of a benchmark: {}.", path, text::cause_of(error));
  }
}

}  // namespace frametap::inline bench
