#include "live/answers.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "live/latest_frame.h"

namespace frametap::live {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

struct Choice {
  const Process* process = nullptr;
  const Stream* stream = nullptr;
};

double in_ms(Nanoseconds time) { return static_cast<double>(time.count()) / 1e6; }

/// The one with this pid if it draws, and otherwise the rest, the most recently active first.
std::vector<const Process*> candidates(const Recent& recent, std::int64_t pid) {
  std::vector<const Process*> all;
  for (const auto& [id, process] : recent.processes()) all.push_back(&process);
  std::ranges::sort(all, std::greater(), &Process::last_active);
  if (const auto own = std::ranges::find(all, pid, &Process::pid); own != all.end()) return {*own};
  // Of several that are all drawing, it is always the same one.
  const auto is_idle = [&](const Process* process) { return process->last_active < all.front()->last_active - 1s; };
  std::ranges::sort(all.begin(), std::ranges::find_if(all, is_idle), {}, &Process::pid);
  return all;
}

Choice choose(const std::vector<const Process*>& processes, const std::string& context) {
  std::vector<std::string> known;
  for (const Process* process : processes) {
    if (context.empty() || context == process->program) return {process, main_stream(*process)};
    for (const auto& [surface, stream] : process->streams) {
      const std::string number = std::to_string(stream.number);
      if (context == stream.name || context == stream.marker || context == number || context == "#" + number)
        return {process, &stream};
      known.push_back("'" + stream.name + "'");
    }
    if (process->streams.empty()) known.push_back("'" + process->program + "'");
  }
  if (context.empty()) return {};
  if (known.empty()) fail("there is no context '{}': the app has drawn nothing yet", context);
  fail("there is no context '{}'. The app has {}, and '' stands for its main one", context, first_few(known));
}

json describe_gpus(Choice choice, const json& request, const Sources& sources) {
  json gpus = json::array();
  if (choice.process == nullptr) return gpus;
  const std::string wanted = request.value("api", "");
  for (const DeviceFrame& frame :
       latest_frame(*choice.process, choice.stream, Nanoseconds(request.value("after", std::int64_t{0})))) {
    const char* api = frame.device == opengl_queue ? "opengl" : "vulkan";
    if (!wanted.empty() && wanted != api) continue;
    json nodes = json::array();
    for (const Node& node : frame.nodes)
      nodes.push_back(json::array({node.label != 0 ? sources.text_of_label(node.label)
                                   : frame.frame   ? "Frame"
                                                   : "Submission",
                                   in_ms(node.duration), node.depth}));
    json& gpu = gpus.emplace_back();
    gpu["api"] = api;
    gpu["frame"] = frame.frame ? json(*frame.frame) : json();
    gpu["nodes"] = std::move(nodes);
  }
  return gpus;
}

json describe_memory(const Ledger::Levels& levels) {
  json all = json::array();
  for (const auto& [category, level] : levels) {
    all.push_back({{"category", category},
                   {"bytes", level.bytes},
                   {"objects", level.objects ? json(*level.objects) : json()},
                   {"source", level.source},
                   {"is_detail", level.is_detail}});
  }
  return all;
}

/// Over the second up to its last frame, or else that frame alone.
json describe_stream(const Stream& stream, Nanoseconds now) {
  const auto last = std::prev(stream.ends.end());
  auto first = last;
  Nanoseconds longest{};
  for (; first != stream.ends.begin() && (first == last || last->time - first[-1].time <= 1s); --first)
    longest = std::max(longest, first->time - first[-1].time);
  const auto if_known = [&](Nanoseconds time) { return last->time > first->time ? json(in_ms(time)) : json(); };
  return {{"name", stream.name},
          {"frames", stream.frames},
          {"mean_ms", if_known((last->time - first->time) / std::max<std::int64_t>(last - first, 1))},
          {"longest_ms", if_known(longest)},
          {"idle_ms", in_ms(now - last->time)}};
}

/// One that has stopped answering is left out.
json describe_sensors(const Sources& sources) {
  json all = json::array();
  for (const auto& [id, latest] : sources.recent.sensors) {
    if (sources.now - latest.time < 3s)
      all.push_back({{"device", id.first}, {"sensor", id.second}, {"unit", latest.unit}, {"value", latest.value}});
  }
  return all;
}

json respond(const json& request, pid_t sender, const Sources& sources) {
  const std::string question = request.value("ask", "");
  const std::int64_t pid = request.value("pid", std::int64_t{sender});
  if (question == "time") return {{"now", sources.now.count()}};
  if (question == "functions") {
    json functions = json::array();
    for (const auto& [name, module, cores] : sources.hottest_functions())
      functions.push_back({{"name", name}, {"module", module}, {"cores", cores}});
    return {{"functions", std::move(functions)}};
  }
  if (question == "save") fail("this is no flight recording, so there is nothing to save. Start one with --keep-last");
  if (question == "sensors") return {{"sensors", describe_sensors(sources)}};
  if (question == "memory") return {{"memory", describe_memory(sources.memory_of(pid))}};
  const std::vector<const Process*> processes = candidates(sources.recent, pid);
  if (question == "gpu") {
    if (request.value("may_come", false) &&
        std::ranges::all_of(processes, [](const Process* process) { return process->streams.empty(); }))
      return json::object();
    json response;
    response["gpus"] = describe_gpus(choose(processes, request.value("context", "")), request, sources);
    return response;
  }
  if (question != "streams") fail("'ask' must be functions, gpu, memory, sensors, streams or time");
  json streams = json::array();
  for (const Process* process : processes) {
    for (const auto& [surface, stream] : process->streams)
      streams.emplace_back(describe_stream(stream, sources.now))["pid"] = process->pid;
  }
  return {{"streams", std::move(streams)}, {"now", sources.now.count()}};
}

}  // namespace

std::string answer(std::string_view request, pid_t sender, const Sources& sources) {
  json response;
  try {
    response = respond(json::parse(request), sender, sources);
  } catch (const Error& error) {
    response = {{"error", error.what()}};
  } catch (const json::exception&) {
    response = {{"error", "a request is a JSON object on one line, and each of its keys has one type"}};
  }
  return response.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace frametap::live
