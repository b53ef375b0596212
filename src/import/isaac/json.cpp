// The files of Isaac Sim's metrics back ends: kpis_*.json in two shapes, and metrics_*.json.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "import/isaac/results.h"
#include "import/text/json.h"
#include "import/text/lines.h"
#include "import/text/numbers.h"

namespace frametap::isaac {
namespace {

using Json = nlohmann::json;

constexpr std::size_t largest_json = 32 << 20;

/// As Python prints it, which is how the summary report has it.
std::string as_printed(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "None" : value.dump();
}

std::optional<double> as_number(const Json& value) {
  if (value.is_string()) return text::parse_number(text::bare(value.get<std::string>()), '.');
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

bool is_about_machine(const std::string& name) { return name == "num_cpus" || name == "gpu_device_name"; }

/// Nothing marks the script's parameters here, but they alone are named as variables are.
void add_kpis(const std::string& phase, const Json& values, Results& results) {
  for (const auto& [name, value] : values.items()) {
    if (lower_case(name) == name && name.find(' ') == std::string::npos) {
      results.metadata[name] = as_printed(value);
    } else if (const std::optional<double> number = as_number(value)) {
      results.figures.push_back({phase, name, *number, name.ends_with(" Frametime") || name == "Runtime" ? "ms" : ""});
    }
  }
}

bool has_kpis(const Json& values) {
  return values.is_object() && (values.contains("workflow_name") || values.contains("Mean App_Update Frametime") ||
                                values.contains("Mean FPS") || values.contains("Runtime"));
}

void add_phase(const Json& entry, const std::string& path, Results& results) {
  const std::string phase = entry.at("phase_name");
  const auto own_name = [prefix_end = " " + phase + " "](const Json& item) {
    const std::string name = item.at("name");
    const std::size_t at = name.find(prefix_end);
    return at != std::string::npos ? name.substr(at + prefix_end.size()) : name;
  };
  for (const Json& item : entry.value("metadata", Json::array()))
    results.metadata[own_name(item)] = as_printed(item.at("data"));
  for (const Json& item : entry.at("measurements")) {
    const std::string name = own_name(item);
    const Json value = item.value("value", Json());
    if (is_about_machine(name)) {
      results.metadata[name] = as_printed(value);
    } else if (value.is_array() && name.ends_with(" Frametime Samples")) {
      std::vector<double>& samples = results.samples[{phase, name}];
      for (const Json& sample : value) {
        const std::optional<double> time = as_number(sample);
        if (!time) fail("{}: item {} of {} is not a number.", path, samples.size() + 1, name);
        samples.push_back(*time);
      }
    } else if (const std::optional<double> number = as_number(value)) {
      results.figures.push_back(
          {phase, name, *number, item.contains("unit") && item["unit"].is_string() ? item["unit"] : ""});
    }
  }
}

bool may_be_isaac_json(const Descriptor& file, const std::string& path) {
  text::Lines lines(file, path, 4096);
  std::string start;
  for (std::string_view line; start.size() < 4096 && lines.number() < 1000 && lines.next(line);) start += trim(line);
  const auto has = [&](const char* key) { return start.find(key) != std::string::npos; };
  return (start.starts_with('{') || start.starts_with('[')) &&
         (has("\"workflow_name\"") || has("\"App Info\"") || has("\"phase_name\"") || has("\"measurements\"") ||
          has("\"metadata\": [") || has(" Frametime\"") || has("\"Mean FPS\""));
}

}  // namespace

std::optional<Results> read_json(const Descriptor& file, const std::string& path) {
  if (!may_be_isaac_json(file, path)) return std::nullopt;
  const Json document = text::parse_json(text::read_all(file, path, largest_json), path);
  Results results;
  try {
    if (document.is_array()) {
      for (const Json& entry : document) add_phase(entry, path, results);
    } else if (has_kpis(document)) {
      add_kpis(as_printed(document.value("phase", Json("benchmark"))), document, results);
    } else {
      for (const auto& [phase, values] : document.items()) {
        if (has_kpis(values)) add_kpis(phase, values, results);
      }
    }
  } catch (const Json::exception& error) {
    fail("{} does not have the shape of Isaac Sim's metrics: {}.", path, text::cause_of(error));
  }
  if (results.figures.size() > 10'000) fail("{} has more than 10,000 figures, which no benchmark has.", path);
  return results;
}

}  // namespace frametap::isaac
