#include "import/marked.h"

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline importers {
namespace {

bool can_end_frames(const Name& name) { return is_call(name.category) || is_cpu_range(name.category); }

/// Chrome's instant events are read as messages too.
bool is_message(const Message& message, const std::string& text) {
  return message.zone == no_name && message.text == text;
}

bool has_message(const CaptureReader& reader, const std::string& text) {
  bool found = false;
  for_each_row<Message>(reader, [&](const Message& message) { found = found || is_message(message, text); });
  return found;
}

class MarkedCapture final : public CaptureReader {
 public:
  MarkedCapture(std::unique_ptr<CaptureReader> inner, const std::string& marker)
      : inner_(std::move(inner)), capture_(inner_->capture()) {
    capture_.run.frame_marker = marker;
    const auto is_marked = [&](const FrameStream& stream) { return stream.marker == marker; };
    if (std::ranges::any_of(capture_.streams, is_marked)) return;
    for (auto& [process, presents] : ends_of(marker)) {
      presents.sort_by_end();
      const std::string& program = capture_.threads[presents.front().thread].program;
      const std::string name = fmt::format("{} #{} ({})", program, capture_.streams.size() + 1, marker);
      capture_.streams.add({{.name = std::string(trim(name)), .marker = marker}, std::move(presents)});
    }
  }

  [[nodiscard]] const Capture& capture() const override { return capture_; }
  [[nodiscard]] BatchSource spans() const override { return inner_->spans(); }
  bool read_rows(std::size_t block, AllTables::AnyRows rows) const override { return inner_->read_rows(block, rows); }

 private:
  [[nodiscard]] std::map<ProcessId, Presents> ends_of(const std::string& marker) const {
    ById<NameId, bool> is_marker;
    for (const Name& name : capture_.names) is_marker.add(name.text == marker && can_end_frames(name));
    std::map<ProcessId, Presents> ends;
    const BatchSource next = spans();
    for (SpanBatch batch; next(batch);) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        if (!is_marker[batch.names[row]]) continue;
        const Nanoseconds end = batch.starts[row] + batch.durations[row];
        const bool is_wait = is_call(capture_.names[batch.names[row]].category);
        ends[capture_.threads[batch.thread].process].push_back({batch.thread, is_wait ? batch.starts[row] : end, end});
      }
    }
    if (!ends.empty()) return ends;
    for_each_row<Message>(*inner_, [&](const Message& message) {
      if (is_message(message, marker))
        ends[capture_.threads[message.thread].process].push_back({message.thread, message.time, message.time});
    });
    return ends;
  }

  std::unique_ptr<CaptureReader> inner_;
  Capture capture_;
};

}  // namespace

bool has_span_named(const Capture& capture, const std::string& name) {
  return capture.has_events && std::ranges::any_of(capture.names, [&](const Name& each) {
           return each.text == name && can_end_frames(each);
         });
}

std::unique_ptr<CaptureReader> with_frame_marker(std::unique_ptr<CaptureReader> reader, const std::string& marker) {
  const Capture& capture = reader->capture();
  if (!capture.has_events)
    fail("{} has no zones or calls with their times, so --frame-marker cannot divide it.", capture.path);
  if (!has_span_named(capture, marker) &&
      std::ranges::find(capture.streams, marker, &FrameStream::marker) == capture.streams.end() &&
      !has_message(*reader, marker)) {
    std::vector<std::string> known;
    for (const Name& name : capture.names) known.push_back(name.text);
    fail("{} has no zone, range or call named '{}'.{}", capture.path, marker, suggestion(marker, known));
  }
  return std::make_unique<MarkedCapture>(std::move(reader), marker);
}

std::unique_ptr<CaptureReader> with_kit_frames(std::unique_ptr<CaptureReader> reader) {
  const Capture& capture = reader->capture();
  if (!capture.streams.empty() || !has_span_named(capture, kit_frame_zone)) return reader;
  return with_frame_marker(std::move(reader), kit_frame_zone);
}

}  // namespace frametap::inline importers
