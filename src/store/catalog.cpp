#include "store/catalog.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "store/facts.h"
#include "store/layout.h"

namespace frametap {

// The first of each list stands for values that a later version adds.
NLOHMANN_JSON_SERIALIZE_ENUM(Display::Kind, {{Display::Kind::unknown, "unknown"},
                                             {Display::Kind::window, "window"},
                                             {Display::Kind::offscreen, "offscreen"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Diagnostic::Kind, {{Diagnostic::Kind::note, "note"},
                                                {Diagnostic::Kind::gap, "gap"},
                                                {Diagnostic::Kind::loss, "loss"}})

namespace store {
namespace {

using nlohmann::json;

constexpr int max_depth = 16;

constexpr std::pair<const char*, bool Traits::*> trait_names[] = {
    {"present", &Traits::present},         {"draw", &Traits::draw},         {"gpu_work", &Traits::gpu_work},
    {"flush_point", &Traits::flush_point}, {"blocking", &Traits::blocking}, {"display_wait", &Traits::display_wait},
};

/// A count or a time, small enough to add to another.
std::int64_t amount(const json& object, const char* key) {
  const json& value = object.at(key);
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() >> 60 != 0) throw Malformed{};
  return value.get<std::int64_t>();
}

json write(const Name& name) {
  json traits = json::array();
  for (const auto& [key, trait] : trait_names) {
    if (name.traits.*trait) traits.push_back(key);
  }
  json entry = {{"text", name.text}, {"category", name_of(name.category)}, {"traits", traits}};
  if (category_named(name_of(name.category)) != name.category) entry["call"] = true;
  if (!name.source.empty()) entry["source"] = name.source;
  return entry;
}

void read(const json& entry, Name& name) {
  entry.at("text").get_to(name.text);
  name.category = category_named(entry.at("category").get<std::string>());
  if (entry.value("call", false)) name.category.role = Role::call;
  name.source = entry.value("source", "");
  const json& traits = entry.at("traits");
  for (const auto& [key, trait] : trait_names) {
    name.traits.*trait = std::find(traits.begin(), traits.end(), key) != traits.end();
  }
}

json write(const Thread& thread) {
  return {{"process", thread.process}, {"pid", thread.pid},         {"tid", thread.tid},
          {"name", thread.name},       {"program", thread.program}, {"silent", thread.is_silent}};
}

void read(const json& entry, Thread& thread) {
  thread = {static_cast<ProcessId>(amount(entry, "process")),
            amount(entry, "pid"),
            amount(entry, "tid"),
            entry.at("name").get<std::string>(),
            entry.at("program").get<std::string>(),
            entry.value("silent", false)};
}

json write(const Queue& queue) { return {{"name", queue.name}, {"gpu", queue.gpu}}; }

void read(const json& entry, Queue& queue) { queue = {entry.at("name"), entry.value("gpu", "")}; }

json write(const StreamInfo& stream) {
  json entry = {{"name", stream.name}, {"first_frame", stream.first_frame}, {"surface", stream.display.kind}};
  if (stream.is_marked()) entry["marker"] = stream.marker;
  if (stream.marker_every > 1) entry["marker_every"] = stream.marker_every;
  if (stream.is_inferred) entry["inferred"] = true;
  if (stream.has_gaps) entry["gaps"] = true;
  if (!stream.display.source.empty()) entry["display_source"] = stream.display.source;
  if (stream.display.refresh) entry["refresh"] = stream.display.refresh->count();
  if (stream.display.has_no_refresh) entry["no_refresh"] = true;
  return entry;
}

void read(const json& entry, FrameStream& stream) {
  entry.at("name").get_to(stream.name);
  stream.first_frame = amount(entry, "first_frame");
  stream.marker = entry.value("marker", "");
  if (entry.contains("marker_every")) stream.marker_every = std::max<std::int64_t>(amount(entry, "marker_every"), 1);
  stream.is_inferred = entry.value("inferred", false);
  stream.has_gaps = entry.value("gaps", false);
  stream.display = {entry.value("surface", Display::Kind::unknown), entry.value("display_source", ""), std::nullopt,
                    entry.value("no_refresh", false)};
  if (!entry.contains("refresh")) return;
  const Nanoseconds refresh(amount(entry, "refresh"));
  if (refresh < std::chrono::microseconds(1) || refresh > std::chrono::hours(1)) throw Malformed{};
  stream.display.refresh = refresh;
}

template <class Id, class T>
void write_list(json& block, const char* key, const std::map<Id, T>& entries) {
  for (const auto& [id, entry] : entries) block[key].emplace_back(write(entry))["id"] = index_of(id);
}

template <class Id, class T>
void read_list(const json& block, const char* key, ById<Id, T>& entries) {
  if (!block.contains(key)) return;
  for (const json& entry : block.at(key)) {
    const auto index = static_cast<std::size_t>(amount(entry, "id"));
    if (index > entries.size()) throw Malformed{};
    read(entry, entries[index == entries.size() ? entries.add({}) : static_cast<Id>(index)]);
  }
}

/// For a diagnostic that was stored without its code.
std::string code_from(const std::string& name) {
  std::string code = lower_case(name);
  std::ranges::replace_if(
      code, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return code;
}

void read_block(const json& block, Capture& capture) {
  if (const auto run = block.find("run"); run != block.end()) {
    capture.run = {};
    run->at("command").get_to(capture.run.command);
    run->at("traced").get_to(capture.run.traced);
    read_facts(*run, capture.run);
    run->at("environment").get_to(capture.run.environment);
    capture.run.tags = run->value("tags", capture.run.tags);
    capture.run.os_threshold = Nanoseconds(amount(*run, "os_threshold"));
  }
  if (const auto progress = block.find("progress"); progress != block.end()) {
    capture.progress = {Nanoseconds(amount(*progress, "begin")), Nanoseconds(amount(*progress, "end")),
                        Nanoseconds(amount(*progress, "overhead")),
                        static_cast<std::uint64_t>(amount(*progress, "lost_events"))};
  }
  read_list(block, "names", capture.names);
  read_list(block, "threads", capture.threads);
  read_list(block, "streams", capture.streams);
  read_list(block, "devices", capture.queues);
  for (const json& entry : block.value("diagnostics", json::array())) {
    const std::string name = entry.at("name"), code = entry.value("code", code_from(name));
    Diagnostic diagnostic({code.c_str(), name.c_str(), entry.at("kind").get<Diagnostic::Kind>()},
                          static_cast<std::uint64_t>(amount(entry, "count")), entry.at("message"));
    std::erase_if(capture.diagnostics, [&](const Diagnostic& older) { return older.name == diagnostic.name; });
    capture.diagnostics.push_back(std::move(diagnostic));
  }
}

}  // namespace

std::string encode(const CatalogUpdate& update) {
  json block = json::object();
  if (const auto& run = update.run) {
    block["run"] = {{"command", run->command},
                    {"traced", run->traced},
                    {"environment", run->environment},
                    {"os_threshold", run->os_threshold.count()}};
    if (!run->tags.empty()) block["run"]["tags"] = run->tags;
    write_facts(*run, block["run"]);
  }
  if (const auto& progress = update.progress) {
    block["progress"] = {{"begin", progress->begin.count()},
                         {"end", progress->end.count()},
                         {"overhead", progress->overhead.count()},
                         {"lost_events", progress->lost_events}};
  }
  write_list(block, "names", update.names);
  write_list(block, "threads", update.threads);
  write_list(block, "streams", update.streams);
  write_list(block, "devices", update.queues);
  for (const auto& [name, diagnostic] : update.diagnostics) {
    block["diagnostics"].push_back({{"code", diagnostic.code},
                                    {"name", name},
                                    {"kind", diagnostic.kind},
                                    {"count", diagnostic.count},
                                    {"message", diagnostic.message}});
  }
  return block.empty() ? "" : block.dump(-1, ' ', false, json::error_handler_t::replace);
}

void apply_catalog(Bytes text, Capture& capture) {
  const auto refuse_deep_nesting = [](int depth, json::parse_event_t, json&) {
    if (depth > max_depth) throw Malformed{};
    return true;
  };
  try {
    read_block(json::parse(text.begin(), text.end(), refuse_deep_nesting), capture);
  } catch (const json::exception&) {
    throw Malformed{};
  }
}

}  // namespace store
}  // namespace frametap
