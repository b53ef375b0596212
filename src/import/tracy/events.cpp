// Zones, threads and names. other_events.cpp has the rest.
#include "import/tracy/events.h"

#include <utility>

namespace frametap::tracy {
namespace {

constexpr std::size_t most_tracks = 1 << 17;
constexpr std::size_t most_locations = 100'000;
constexpr std::int64_t above_16_bits = std::int64_t{1} << 16;
constexpr std::int64_t above_32_bits = above_16_bits + (std::int64_t{1} << 32);

/// How many bytes the length that follows an event has.
std::size_t length_bytes(Action action) {
  return action == Action::text_8 || action == Action::other_text_8 ? 1 : action == Action::payload_32 ? 4 : 2;
}

}  // namespace

Events::Events(const Protocol& protocol, const Welcome& welcome, Clock clock, std::string marker, CaptureSink& sink)
    : protocol_(protocol), welcome_(welcome), clock_(std::move(clock)), marker_(std::move(marker)), sink_(sink) {
  at(welcome.started_tick);
}

/// Returns the nearest tick on the new line.
std::int64_t Events::choose_line(std::int64_t ticks) {
  line_ = clock_(ticks);
  line_.time = std::clamp(line_.time, Nanoseconds{}, Nanoseconds(latest_time));
  const auto most_ticks = static_cast<std::int64_t>(static_cast<double>(latest_time) / line_.tick_length);
  if (line_.first_tick < INT64_MAX - most_ticks)
    line_.last_tick = std::min(line_.last_tick, line_.first_tick + most_ticks);
  return std::max(line_.first_tick, std::min(ticks, line_.last_tick));
}

Events::Track& Events::track_of(std::int64_t tid, Question question, std::uint64_t key) {
  const auto [entry, is_new] = tracks_.try_emplace(tid);
  if (!is_new) return entry->second;
  if (tracks_.size() > most_tracks) throw Damaged{};
  const ThreadId id = entry->second.ended.thread = sink_.add_thread(tid);
  questions_.ask(question, key != 0 ? key : static_cast<std::uint64_t>(tid),
                 [=, this](const std::string& name) { sink_.name_thread(id, tid, name.substr(0, longest_name)); });
  return entry->second;
}

inline Events::Track& Events::current() {
  if (current_ == nullptr) current_ = &track_of(tid_);
  return current_->fiber != nullptr ? *current_->fiber : *current_;
}

ThreadId Events::main_thread() {
  return (tracks_.empty() || tracks_.contains(welcome_.pid) ? track_of(welcome_.pid) : tracks_.begin()->second)
      .ended.thread;
}

NameId Events::name_of(Location& location, Category category) {
  NameId& id = category == category::zone ? location.on_cpu : location.on_gpu;
  if (id != no_name) return id;
  Name name = location.name.value_or(Name{unknown_name});
  name.category = category;
  return id = sink_.define(name);
}

void Events::resolve(Location& location, const Name& name) {
  location.name = name;
  if (location.on_cpu != no_name) sink_.redefine(location.on_cpu, name);
  if (location.on_gpu != no_name) sink_.redefine(location.on_gpu, {name.text, category::zone_gpu, {}, name.source});
  location.may_end_frames = !marker_.empty() && name.text == marker_;
  for (const Present& frame : std::exchange(location.frame_ends, {})) {
    if (location.may_end_frames) sink_.add_frame({marker_}, frame);
  }
}

inline Events::Location& Events::location_at(std::uint64_t address) {
  auto& [recent_address, recent] = recent_locations_[(address >> 5) % recent_locations_.size()];
  if (recent != nullptr && recent_address == address) return *recent;
  const auto [entry, is_new] = locations_.try_emplace(address);
  Location& location = entry->second;
  if (is_new) {
    if (address == 0 || locations_.size() > most_locations) throw Damaged{};
    location.may_end_frames = !marker_.empty();
    questions_.ask_location(address,
                            [this, &location](const std::string& name, const std::string& file, std::uint32_t line) {
                              resolve(location, zone_name(name, file, line, category::zone));
                            });
  }
  recent_address = address;
  return *(recent = &location);
}

Events::Location& Events::named_location() {
  if (named_ == nullptr) throw Damaged{};
  return *named_;
}

inline void Events::begin_zone(std::int64_t ticks, Location& location) {
  std::vector<OpenZone>& open = current().open;
  if (open.size() == deepest) throw Damaged{};
  open.push_back({advance(thread_ticks_, ticks), &location});
}

inline void Events::end_zone(std::int64_t ticks) {
  const Nanoseconds end = advance(thread_ticks_, ticks);
  Track& track = current();
  // An on-demand client may end what it began before it was connected to.
  if (track.open.empty()) return;
  const auto [start, location] = track.open.back();
  track.open.pop_back();
  const NameId name = location->on_cpu != no_name ? location->on_cpu : name_of(*location, category::zone);
  if (location->may_end_frames) [[unlikely]] {
    const Present frame{track.ended.thread, end, end};
    location->name ? sink_.add_frame({marker_}, frame) : location->frame_ends.push_back(frame);
  }
  if (!track.texts.empty()) [[unlikely]] {
    if (auto text = track.texts.extract(track.open.size()))
      sink_.add(Message{track.ended.thread, name, start, std::move(text.mapped())});
  }
  track.ended.add(name, start, std::max(end, start) - start);
  if (track.ended.size() == CaptureSink::most_spans) sink_.add_spans(track.ended), track.ended.resize(0);
}

void Events::add_text(std::string_view text) {
  Track& track = current();
  if (track.open.empty()) return;
  const auto [entry, is_new] = track.texts.try_emplace(track.open.size() - 1, text);
  if (!is_new && entry->second.size() < Message::longest) (entry->second += '\n') += text;
}

void Events::take_text(Action action, const std::uint8_t* fields, std::string_view text) {
  constexpr Question answered[] = {Question::string, Question::thread, Question::plot, Question::frame_set,
                                   Question::fiber};
  if (action == Action::text_8 || action == Action::text_16) text_ = text;
  if (action >= Action::answer_string && action <= Action::answer_fiber)
    questions_.answer(answered[static_cast<int>(action) - static_cast<int>(Action::answer_string)],
                      load<std::uint64_t>(fields), std::string(text));
  if (action != Action::location_payload) return;

  if (const auto known = named_locations_.find(text); known != named_locations_.end())
    return void(named_ = &known->second);
  if (named_locations_.size() >= most_locations) {
    named_ = &named_locations_[""];
    return resolve(*named_, {"(other names)", category::zone});
  }
  // Its colour, its line, its function, its file, and then its name if it has one.
  const std::size_t function_end = text.find('\0', 8);
  const std::size_t file_end =
      function_end != std::string_view::npos ? text.find('\0', function_end + 1) : function_end;
  if (file_end == std::string_view::npos) throw Damaged{};
  const std::string_view name =
      file_end + 1 < text.size() ? text.substr(file_end + 1) : text.substr(8, function_end - 8);
  named_ = &named_locations_[std::string(text)];
  resolve(*named_,
          zone_name(name, text.substr(function_end + 1, file_end - function_end - 1),
                    load<std::uint32_t>(reinterpret_cast<const std::uint8_t*>(text.data()) + 4), category::zone));
}

void Events::take(Bytes events) {
  // The clock may have begun a new line since the last.
  line_ = {1, 0};
  const auto long_time = [this](const std::uint8_t* fields) {
    const auto ticks = load<std::int64_t>(fields);
    return protocol_.has_short_times && ticks >= 0 ? plus(ticks, above_32_bits) : ticks;
  };
  const std::uint8_t* const end = events.data() + events.size();
  for (const std::uint8_t* next = events.data(); next != end;) {
    const EventKind kind = protocol_.events[*next];
    if (kind.size > end - next) throw Damaged{};
    const std::uint8_t* fields = std::exchange(next, next + kind.size) + 1;
    switch (kind.action) {
      case Action::none:
        break;
      case Action::begin_zone:
        begin_zone(long_time(fields), location_at(load<std::uint64_t>(fields + 8)));
        break;
      case Action::begin_zone_32:
        begin_zone(load<std::uint32_t>(fields) + above_16_bits, location_at(load<std::uint64_t>(fields + 4)));
        break;
      case Action::begin_zone_16:
        begin_zone(load<std::uint16_t>(fields), location_at(load<std::uint64_t>(fields + 2)));
        break;
      case Action::begin_named_zone:
        begin_zone(load<std::int64_t>(fields), named_location());
        break;
      case Action::end_zone:
        end_zone(long_time(fields));
        break;
      case Action::end_zone_32:
        end_zone(load<std::uint32_t>(fields) + above_16_bits);
        break;
      case Action::end_zone_16:
        end_zone(load<std::uint16_t>(fields));
        break;
      case Action::message:
        sink_.add(Message{current().ended.thread, no_name, at(load<std::int64_t>(fields)), text_});
        break;
      case Action::literal_message:
        questions_.ask(
            Question::string, load<std::uint64_t>(fields + kind.offset) >> (protocol_.has_tagged_texts ? 8 : 0),
            [this, thread = current().ended.thread, time = at(load<std::int64_t>(fields))](const std::string& text) {
              sink_.add(Message{thread, no_name, time, text});
            });
        break;
      case Action::use_location:
        location_at(load<std::uint64_t>(fields + kind.offset));
        break;
      case Action::begin_gpu_zone:
        named_ = &location_at(load<std::uint64_t>(fields + 15));
        [[fallthrough]];
      default:
        if (kind.action < Action::text_8) {
          take_other(kind, fields);
          break;
        }
        const std::size_t bytes = length_bytes(kind.action);
        std::size_t length = 0;
        if (bytes > static_cast<std::size_t>(end - next)) throw Damaged{};
        std::memcpy(&length, std::exchange(next, next + bytes), bytes);
        if (protocol_.has_short_texts && (kind.action == Action::text_16 || kind.action == Action::other_text_16))
          length = (length + 256) & UINT16_MAX;
        if (length > static_cast<std::size_t>(end - next)) throw Damaged{};
        take_text(kind.action, fields, {reinterpret_cast<const char*>(std::exchange(next, next + length)), length});
    }
  }
}

void Events::flush() {
  for (auto& [tid, track] : tracks_) {
    if (track.ended.size() > 0) sink_.add_spans(track.ended);
    // Most threads of some apps end soon.
    track.ended = {track.ended.thread};
  }
}

void Events::finish() {
  questions_.give_up();
  flush();
  std::uint64_t open = 0;
  for (const auto& [tid, track] : tracks_) open += track.open.size();
  for (const auto& [number, gpu] : gpus_) open += gpu.unfinished();
  if (open > 0) sink_.warn(open_zones(open));
}

}  // namespace frametap::tracy
