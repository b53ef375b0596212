#include "store/facts.h"

#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace frametap::store {
namespace {

using Spellings = std::initializer_list<std::string_view>;

/// Calls `fact(key, member)`. A bool or an enum also has the text for each of its values.
void for_each_fact(RunInfo& run, auto fact) {
  fact("version", run.version), fact("started", run.started), fact("system", run.system);
  fact("cpu_governor", run.cpu_governor), fact("clock", run.clock), fact("display", run.display);
  fact("device", run.device), fact("driver", run.driver), fact("thread_states", run.state_source);
  fact("frame_marker", run.frame_marker), fact("child_args", run.child_args), fact("delay", run.delay);
  fact("start_on_output", run.start_on_output), fact("stop_on_output", run.stop_on_output);
  fact("compute", run.compute_libraries), fact("stops", run.stops), fact("unfinished_frame", run.unfinished_frame);
  fact("frameless_end", run.frameless_end), fact("phases", run.phases), fact("phase", run.phase);
  fact("ending", run.exit), fact("origin", run.origin), fact("imported", run.provenance.tool);
  fact("flight", run.flight);
  fact("memory", run.follows_memory, Spellings{"", "followed"});
  fact("uploads", run.counts_uploads, Spellings{"", "counted"}), fact("slices", run.slices);
  fact("sensors", run.samples_sensors, Spellings{"", "sampled"}), fact("power_mode", run.power_mode);
  fact("tracy", run.has_tracy_client, Spellings{"", "client"});
  fact("sampler", run.sampler, Spellings{"", "none", "perf", "perf without the kernel", "timers"});
  fact("sample_period", run.sample_period), fact("frame_marker_every", run.frame_marker_every);
  fact("python", run.python, Spellings{"", "asked", "profiled"});
  fact("vulkan", run.vulkan, Spellings{"", "loader", "driver", "under OpenGL", "instance"});
  for (const ApiInfo& each : apis) {
    const std::string prefix = each.api == Api::opengl ? "" : fmt::format("{}_", each.trace_value);
    GpuTiming& timing = run.gpu_timing[each.api];
    fact(prefix + "gpu_timing", timing.level, Spellings{"", "none", "frame", "ranges", "calls", "shaders"});
    fact(prefix + "gpu_caveat", timing.caveat), fact(prefix + "gpu_obstacle", timing.obstacle);
  }
}

/// Small enough to add to another.
Nanoseconds time_in(const std::string& text) {
  return Nanoseconds(std::clamp<std::int64_t>(parse_integer(text).value_or(0), 0, std::int64_t{1} << 60));
}

std::string spelt(const std::string& text) { return text; }
void parse(const std::string& text, std::string& out) { out = text; }

/// A count is left out if it is 1.
std::string spelt(std::int64_t count) { return count > 1 ? std::to_string(count) : ""; }
void parse(const std::string& text, std::int64_t& count) {
  count = std::clamp<std::int64_t>(parse_integer(text).value_or(1), 1, INT32_MAX);
}

std::string spelt(Nanoseconds time) { return time != Nanoseconds{} ? std::to_string(time.count()) : ""; }
void parse(const std::string& text, Nanoseconds& time) {
  time = Nanoseconds(std::clamp(parse_integer(text).value_or(0), INT64_MIN / 2, INT64_MAX / 2));
}

std::string spelt(auto value, Spellings all) { return std::string(std::data(all)[static_cast<std::size_t>(value)]); }
template <class T>
void parse(const std::string& text, T& value, Spellings all) {
  value = static_cast<T>((std::ranges::find(all, text) - all.begin()) % std::ssize(all));
}

std::string spelt(const std::vector<std::string>& list) { return join(list, "; "); }
void parse(const std::string& text, std::vector<std::string>& list) {
  for (const std::string& item : split(text, ';')) list.emplace_back(trim(item));
}

std::string spelt(const std::vector<Stop>& stops) {
  std::string text;
  for (const auto& [pid, begin, end] : stops) text += fmt::format("{} {} {};", pid, begin.count(), end.count());
  return text;
}
void parse(const std::string& text, std::vector<Stop>& stops) {
  for (const std::string& item : split(text, ';')) {
    if (const std::vector<std::string> words = split(item, ' '); words.size() == 3)
      stops.push_back({parse_integer(words[0]).value_or(0), time_in(words[1]), time_in(words[2])});
  }
}

std::string spelt(const std::vector<Nanoseconds>& times) {
  std::string text;
  for (const Nanoseconds time : times) text += fmt::format("{}{}", text.empty() ? "" : " ", time.count());
  return text;
}
void parse(const std::string& text, std::vector<Nanoseconds>& times) {
  for (const std::string& word : split(text, ' ')) times.push_back(time_in(word));
}

std::string spelt(const std::vector<BenchPhase>& phases) {
  std::string text;
  for (const auto& [name, begin, end] : phases) text += fmt::format("{} {} {}\n", name, begin.count(), end.count());
  return text;
}
void parse(const std::string& text, std::vector<BenchPhase>& phases) {
  for (const std::string& line : split(text, '\n')) {
    if (const std::vector<std::string> words = split(line, ' '); words.size() == 3)
      phases.push_back({words[0], time_in(words[1]), time_in(words[2])});
  }
}

std::string spelt(const std::optional<UnfinishedFrame>& frame) {
  return frame ? fmt::format("{}\t{}\t{}\t{}", index_of(frame->stream), frame->time.count(), printable(frame->cause),
                             printable(frame->whereabouts))
               : "";
}
void parse(const std::string& text, std::optional<UnfinishedFrame>& frame) {
  const std::vector<std::string> fields = split(text, '\t');
  if (fields.size() < 4 || time_in(fields[1]) == Nanoseconds{} || time_in(fields[1]) > std::chrono::years(1)) return;
  frame = {static_cast<StreamId>(parse_integer(fields[0]).value_or(-1)), time_in(fields[1]), fields[2], fields[3]};
}

std::string spelt(const std::optional<FlightSave>& save) {
  if (!save) return "";
  const WholeRun& all = save->whole_run;
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}", FlightSave::reason_names[static_cast<int>(save->reason)],
                     save->length.count(), printable(save->event), all.frames, all.slow_frames, all.mean.count(),
                     all.median.count(), all.p99.count(), all.longest.count());
}
void parse(const std::string& text, std::optional<FlightSave>& save) {
  const std::vector<std::string> fields = split(text, '\t');
  const auto* reason = std::ranges::find(FlightSave::reason_names, fields.front());
  if (fields.size() < 9 || reason == std::end(FlightSave::reason_names)) return;
  const auto number = [&](std::size_t at) { return time_in(fields[at]); };
  save = {static_cast<FlightSave::Reason>(reason - FlightSave::reason_names), number(1), fields[2],
          WholeRun{number(3).count(), number(4).count(), number(5), number(6), number(7), number(8)}};
}

/// The format has an exit status as these words, so they stay as they are whatever frametap comes to print.
constexpr std::string_view after_measurement = "after the measurement, ";
constexpr std::string_view endings[] = {"",
                                        "with exit status ",
                                        "by signal ",
                                        "by frametap, at the end of the window",
                                        "by frametap, when shutdown_timeout was over",
                                        "after the window, unrecorded"};

std::string spelt(const ExitStatus& exit) {
  const std::string_view way = endings[static_cast<std::size_t>(exit.kind)];
  return fmt::format("{}{}{}", exit.is_after_measurement ? after_measurement : "", way,
                     way.ends_with(' ') ? std::to_string(exit.number) : "");
}
void parse(std::string_view text, ExitStatus& exit) {
  exit.is_after_measurement = text.starts_with(after_measurement);
  text.remove_prefix(exit.is_after_measurement ? after_measurement.size() : 0);
  for (std::size_t kind = 1; kind < std::size(endings); ++kind) {
    if (!text.starts_with(endings[kind])) continue;
    exit.kind = static_cast<ExitStatus::Kind>(kind);
    std::from_chars(text.data() + endings[kind].size(), text.data() + text.size(), exit.number);
  }
}

void for_each_statement(Provenance& of, auto statement) {
  statement("threads", of.has_threads), statement("runnable", of.has_runnable), statement("calls", of.records_calls);
  statement("zone_table", of.is_zone_table), statement("state_caveat", of.state_caveat);
  statement("why_missing", of.why_missing);
}

}  // namespace

void write_facts(const RunInfo& run, nlohmann::json& out) {
  RunInfo copy = run;
  nlohmann::json& facts = out["facts"] = nlohmann::json::object();
  for_each_fact(copy, [&facts](const std::string& key, const auto&... member) {
    if (const std::string text = spelt(member...); !text.empty()) facts[key] = text;
  });
  if (!run.provenance.tool.empty())
    for_each_statement(copy.provenance, [&out](const char* key, const auto& value) { out["holds"][key] = value; });
}

void read_facts(const nlohmann::json& in, RunInfo& run) {
  for_each_fact(run, [&facts = in.at("facts")](const std::string& key, auto&& member, auto... spellings) {
    if (const std::string text = facts.value(key, ""); !text.empty()) parse(text, member, spellings...);
  });
  if (in.contains("holds"))
    for_each_statement(run.provenance, [&in](const char* key, auto& value) { value = in["holds"].value(key, value); });
}

}  // namespace frametap::store
