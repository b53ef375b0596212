// Chrome's trace JSON. It has only processes and threads, so every other track is a thread with a made-up id.
#include <fmt/format.h>

#include <charconv>

#include "base/text.h"
#include "export/byte_buffer.h"
#include "export/timeline/trace_writer.h"

namespace frametap::inline exports {
namespace {

constexpr std::int32_t first_made_up_tid = 2'000'000'000;

class ChromeWriter final : public TraceWriter {
 public:
  explicit ChromeWriter(std::FILE* out) : out_(out) {
    out_.put(R"({"displayTimeUnit":"ns","traceEvents":[)"
             "\n"
             R"({"ph":"M","name":"trace_metadata","pid":0,"tid":0,"args":{"exporter":"frametap"}})");
  }

  void declare(const Track& track) override {
    const bool is_row = track.kind == Track::Kind::row;
    const std::int64_t tid = is_row ? first_made_up_tid + std::ssize(tracks_) : track.tid;
    const TrackId id = tracks_.add({fmt::format(R"(,"pid":{},"tid":{})", track.pid, tid),
                                    track.kind == Track::Kind::thread ? track.name + ": " : ""});
    if (track.kind == Track::Kind::counter || track.kind == Track::Kind::bytes) return;
    out_.put(fmt::format(",\n{{\"ph\":\"M\",\"name\":\"{}_name\"{},\"args\":{{\"name\":{}}}}}",
                         track.kind == Track::Kind::process ? "process" : "thread", tracks_[id].fields,
                         json_quoted((is_row ? tracks_[track.parent].prefix : "") + track.name)));
  }

  void declare(const Label& label) override {
    labels_.add({fmt::format(",\n{{\"cat\":\"{},frametap\",\"name\":", label.category), json_quoted(label.name)});
  }

  void begin(TrackId track, const TraceEvent& slice) override {
    put_start(track, slice, R"(,"ph":"X","ts":)");
    out_.put(R"(,"dur":)");
    put_time(slice.duration);
    put_end(slice);
  }
  void end(TrackId /*track*/, Nanoseconds /*time*/) override {}

  void instant(TrackId track, const TraceEvent& moment) override {
    put_start(track, moment, R"(,"ph":"i","s":"t","ts":)");
    put_end(moment);
  }

  void count(TrackId track, LabelId label, Nanoseconds time, double value) override {
    put_start(track, {label, time}, R"(,"ph":"C","ts":)");
    out_.keep(fmt::format_to(out_.room(), R"(,"args":{{"value":{}}}}})", value));
  }

  void finish() override {
    out_.put("\n]}\n");
    out_.flush();
  }

 private:
  struct TrackText {
    std::string fields;
    std::string prefix;  ///< Of the names of its rows.
  };
  struct LabelText {
    std::string start;
    std::string name;
  };

  void put_start(TrackId track, const TraceEvent& event, std::string_view phase) {
    out_.put(labels_[event.label].start);
    event.own_name.empty() ? out_.put(labels_[event.label].name) : out_.put(json_quoted(event.own_name));
    out_.put(tracks_[track].fields);
    out_.put(phase);
    put_time(event.time);
  }

  void put_end(const TraceEvent& event) {
    for (const Annotation& each : event.annotations) {
      out_.put(&each == event.annotations.data() ? R"(,"args":{)" : ",");
      out_.keep(fmt::format_to(out_.room(), R"("{}":{})", each.key, each.value));
    }
    out_.put(event.annotations.empty() ? "}" : "}}");
  }

  /// In microseconds, to the nanosecond.
  void put_time(Nanoseconds time) {
    char* at = out_.room();
    at = std::to_chars(at, at + ByteBuffer::least_room, time.count() / 1000).ptr;
    const auto rest = static_cast<int>(time.count() % 1000);
    *at++ = '.';
    for (const int digit : {rest / 100, rest / 10 % 10, rest % 10}) *at++ = static_cast<char>('0' + digit);
    out_.keep(at);
  }

  ByteBuffer out_;
  ById<TrackId, TrackText> tracks_;
  ById<LabelId, LabelText> labels_;
};

}  // namespace

std::unique_ptr<TraceWriter> chrome_writer(std::FILE* out) { return std::make_unique<ChromeWriter>(out); }

}  // namespace frametap::inline exports
