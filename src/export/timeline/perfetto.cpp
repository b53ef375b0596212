// Perfetto's protobuf: one sequence of TrackEvent packets, with their names interned.
#include <array>
#include <map>
#include <protozero/pbf_writer.hpp>

#include <unordered_set>
#include "base/text.h"
#include "export/byte_buffer.h"
#include "export/timeline/trace_writer.h"

namespace frametap::inline exports {
namespace {

using protozero::pbf_writer;

// Field numbers and values, by the messages of perfetto_trace.proto.
namespace trace {
constexpr int packet = 1;
}
namespace packet {
constexpr int timestamp = 8, sequence = 10, track_event = 11, interned_data = 12, flags = 13, track_descriptor = 60;
constexpr int perf_sample = 66;
constexpr int state_cleared = 1, needs_state = 2;
}  // namespace packet
namespace descriptor {
constexpr int uuid = 1, name = 2, process = 3, thread = 4, parent = 5, counter = 8;
constexpr int pid = 1, tid = 2, thread_name = 5, process_name = 6, unit = 3, in_bytes = 3;
}  // namespace descriptor
namespace interned {
constexpr int categories = 1, names = 2, locations = 4, id = 1, text = 2, line = 4;
}
namespace stack {
/// In InternedData.
constexpr int function_names = 5, frames = 6, callstacks = 7, mapping_paths = 17, mappings = 19;
constexpr int frame_function = 2, frame_mapping = 3, frame_pc = 4, callstack_frames = 2, mapping_path = 7;
/// In PerfSample.
constexpr int cpu = 1, pid = 2, tid = 3, callstack = 4, cpu_mode = 5, user_mode = 2;
}  // namespace stack

namespace event {
constexpr int category = 3, annotation = 4, type = 9, name_id = 10, track = 11, name = 23, location = 34, value = 44;
constexpr int begin = 1, end = 2, instant = 3, counter = 4;
constexpr int annotation_value = 4, annotation_name = 10;
}  // namespace event

constexpr int our_sequence = 1;

constexpr char number_key(int field) { return static_cast<char>(field << 3); }
constexpr char message_key(int field) { return static_cast<char>(field << 3 | 2); }

/// Fields that are encoded once and copied into many events.
struct Fields {
  std::array<char, 23> bytes{};
  std::uint8_t size = 0;

  explicit Fields(const std::string& encoded)
      : size(static_cast<std::uint8_t>(encoded.copy(bytes.data(), bytes.size()))) {}

  char* copy_to(char* at) const { return std::memcpy(at, bytes.data(), bytes.size()), at + size; }
};

class PerfettoWriter final : public TraceWriter {
 public:
  explicit PerfettoWriter(std::FILE* out) : out_(out) {
    add_packet([](pbf_writer& first) { first.add_uint32(packet::flags, packet::state_cleared); });
  }

  void declare(const Track& track) override {
    const std::uint64_t uuid = tracks_.size() + 1;
    add_packet([&](pbf_writer& around) {
      pbf_writer about(around, packet::track_descriptor);
      about.add_uint64(descriptor::uuid, uuid);
      if (track.kind == Track::Kind::process || track.kind == Track::Kind::thread) return describe_task(track, about);
      about.add_string(descriptor::name, valid_utf8(track.name));
      about.add_uint64(descriptor::parent, index_of(track.parent) + 1);
      if (track.kind == Track::Kind::counter) about.add_message(descriptor::counter, "", 0);
      if (track.kind == Track::Kind::bytes)
        pbf_writer(about, descriptor::counter).add_enum(descriptor::unit, descriptor::in_bytes);
    });
    std::string fields;
    pbf_writer(fields).add_uint64(event::track, uuid);
    tracks_.add(Fields(fields));
    tasks_.add({track.pid, track.tid});
  }

  void declare(const Label& label) override {
    const std::uint64_t id = labels_.size() + 1;
    const auto [category, is_new] = categories_.try_emplace(label.category, categories_.size() + 1);
    const std::uint64_t category_id = category->second;
    add_packet([&, is_new = is_new](pbf_writer& around) {
      pbf_writer data(around, packet::interned_data);
      intern(data, interned::names, id, label.name);
      if (is_new) intern(data, interned::categories, category_id, label.category);
      if (!label.file.empty()) intern(data, interned::locations, id, label.file, label.line);
    });
    std::string fields;
    pbf_writer writer(fields);
    writer.add_uint64(event::category, category_id);
    if (!label.file.empty()) writer.add_uint64(event::location, id);
    writer.add_uint64(event::name_id, id);
    labels_.add(Fields(fields));
    label_categories_.add(category_id);
  }

  void begin(TrackId track, const TraceEvent& slice) override { add_named(event::begin, track, slice); }
  void end(TrackId track, Nanoseconds time) override { add_short(event::end, track, time, nullptr); }
  void instant(TrackId track, const TraceEvent& moment) override { add_named(event::instant, track, moment); }

  void count(TrackId track, LabelId /*label*/, Nanoseconds time, double value) override {
    add_event(event::counter, track, time, [value](pbf_writer& fields) { fields.add_double(event::value, value); });
  }

  [[nodiscard]] bool takes_samples() const override { return true; }

  void sample(TrackId track, Nanoseconds time, StackId id, const CallStacks& stacks) override {
    const std::uint64_t callstack = std::uint64_t{index_of(id)} + 1;
    add_packet([&](pbf_writer& around) {
      around.add_uint64(packet::timestamp, static_cast<std::uint64_t>(time.count()));
      around.add_uint32(packet::flags, packet::needs_state);
      if (stacks_.insert(id).second)
        intern_stack(pbf_writer(around, packet::interned_data), callstack, stacks.frames_of(id), stacks);
      pbf_writer fields(around, packet::perf_sample);
      fields.add_uint32(stack::cpu, 0);
      fields.add_int32(stack::pid, tasks_[track].first);
      fields.add_int32(stack::tid, tasks_[track].second);
      fields.add_uint64(stack::callstack, callstack);
      fields.add_enum(stack::cpu_mode, stack::user_mode);
    });
  }

  void finish() override { out_.flush(); }

 private:
  static void describe_task(const Track& track, pbf_writer& about) {
    const bool is_thread = track.kind == Track::Kind::thread;
    pbf_writer task(about, is_thread ? descriptor::thread : descriptor::process);
    task.add_int32(descriptor::pid, track.pid);
    if (is_thread) task.add_int32(descriptor::tid, track.tid);
    task.add_string(is_thread ? descriptor::thread_name : descriptor::process_name, valid_utf8(track.name));
  }

  static void intern(pbf_writer& data, int table, std::uint64_t id, std::string_view text, std::uint32_t line = 0) {
    pbf_writer entry(data, table);
    entry.add_uint64(interned::id, id);
    entry.add_string(interned::text, valid_utf8(text));
    if (line != 0) entry.add_uint32(interned::line, line);
  }

  /// A frame has the id of its function.
  void intern_stack(pbf_writer data, std::uint64_t callstack, const std::vector<StackFrame>& frames,
                    const CallStacks& stacks) {
    for (const StackFrame& frame : frames) {
      if (!functions_.insert(frame.function).second) continue;
      const Function& function = stacks[frame.function];
      const std::uint64_t id = std::uint64_t{index_of(frame.function)} + 1;
      const auto [module, is_new] = modules_.try_emplace(function.module, modules_.size() + 1);
      if (is_new) {
        intern(data, stack::mapping_paths, module->second, function.module);
        pbf_writer mapping(data, stack::mappings);
        mapping.add_uint64(interned::id, module->second);
        mapping.add_uint64(stack::mapping_path, module->second);
      }
      intern(data, stack::function_names, id, function.name);
      pbf_writer entry(data, stack::frames);
      entry.add_uint64(interned::id, id);
      entry.add_uint64(stack::frame_function, id);
      entry.add_uint64(stack::frame_mapping, module->second);
      entry.add_uint64(stack::frame_pc, id);
    }
    pbf_writer entry(data, stack::callstacks);
    entry.add_uint64(interned::id, callstack);
    for (const StackFrame& frame : frames)
      entry.add_uint64(stack::callstack_frames, std::uint64_t{index_of(frame.function)} + 1);
  }

  template <class Fill>
  void add_packet(Fill fill) {
    scratch_.clear();
    {
      pbf_writer file(scratch_);
      pbf_writer fields(file, trace::packet);
      fields.add_uint32(packet::sequence, our_sequence);
      fill(fields);
    }
    out_.put(scratch_);
  }

  template <class Fill>
  void add_event(int type, TrackId track, Nanoseconds time, Fill fill) {
    add_packet([&](pbf_writer& around) {
      around.add_uint64(packet::timestamp, static_cast<std::uint64_t>(time.count()));
      around.add_uint32(packet::flags, packet::needs_state);
      pbf_writer fields(around, packet::track_event);
      fields.add_enum(event::type, type);
      fields.add_uint64(event::track, index_of(track) + 1);
      fill(fields);
    });
  }

  void add_named(int type, TrackId track, const TraceEvent& about) {
    constexpr std::size_t most_fixed_bytes = 48, most_annotation_bytes = 15;
    std::size_t most_bytes = most_fixed_bytes + (about.own_name.empty() ? 0 : about.own_name.size() + 3);
    for (const Annotation& annotation : about.annotations) most_bytes += most_annotation_bytes + annotation.key.size();
    const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
    if (most_bytes < 0x80 && std::ranges::all_of(about.own_name, is_ascii))
      return add_short(type, track, about.time, &about);
    add_event(type, track, about.time, [&](pbf_writer& fields) {
      fields.add_uint64(event::category, label_categories_[about.label]);
      about.own_name.empty() ? fields.add_uint64(event::name_id, index_of(about.label) + 1)
                             : fields.add_string(event::name, valid_utf8(about.own_name));
      for (const auto& [key, value] : about.annotations) {
        pbf_writer annotation(fields, event::annotation);
        annotation.add_string(event::annotation_name, key.data(), key.size());
        annotation.add_int64(event::annotation_value, value);
      }
    });
  }

  /// Nearly every packet is one of these. Each of its lengths fits in a byte, so it is written in one go.
  void add_short(int type, TrackId track, Nanoseconds time, const TraceEvent* about) {
    char* const first = out_.room();
    char* at = first;
    const auto put = [&at](auto... bytes) { ((*at++ = static_cast<char>(bytes)), ...); };
    const auto put_number = [&at](auto number) {
      at += protozero::add_varint_to_buffer(at, static_cast<std::uint64_t>(number));
    };
    put(message_key(trace::packet), 0, number_key(packet::sequence), our_sequence, number_key(packet::timestamp));
    put_number(time.count());
    if (about != nullptr) put(number_key(packet::flags), packet::needs_state);
    put(message_key(packet::track_event), 0);
    char* const fields = at;
    put(number_key(event::type), type);
    at = tracks_[track].copy_to(at);
    if (about != nullptr && about->own_name.empty()) {
      at = labels_[about->label].copy_to(at);
    } else if (about != nullptr) {
      put(number_key(event::category));
      put_number(label_categories_[about->label]);
      put_number(event::name << 3 | 2);
      put(about->own_name.size());
      at = std::ranges::copy(about->own_name, at).out;
    }
    for (const auto& [key, value] : about != nullptr ? about->annotations : std::span<const Annotation>()) {
      put(message_key(event::annotation), 0, message_key(event::annotation_name), key.size());
      char* const annotation = at - 2;
      at = std::ranges::copy(key, at).out;
      put(number_key(event::annotation_value));
      put_number(value);
      annotation[-1] = static_cast<char>(at - annotation);
    }
    fields[-1] = static_cast<char>(at - fields);
    first[1] = static_cast<char>(at - first - 2);
    out_.keep(at);
  }

  ByteBuffer out_;
  std::string scratch_;
  ById<TrackId, Fields> tracks_;
  ById<TrackId, std::pair<std::int32_t, std::int32_t>> tasks_;
  std::unordered_set<StackId> stacks_;
  std::unordered_set<FunctionId> functions_;
  std::map<std::string, std::uint64_t> modules_;
  ById<LabelId, Fields> labels_;
  ById<LabelId, std::uint64_t> label_categories_;
  std::map<std::string_view, std::uint64_t> categories_;
};

}  // namespace

std::unique_ptr<TraceWriter> perfetto_writer(std::FILE* out) { return std::make_unique<PerfettoWriter>(out); }

}  // namespace frametap::inline exports
