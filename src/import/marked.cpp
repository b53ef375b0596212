#include "import/marked.h"

#include "base/error.h"
#include "base/text.h"
#include "import/loops.h"
#include "model/diagnostics.h"

namespace frametap::inline importers {
namespace {

bool can_end_frames(const Name& name) { return is_call(name.category) || is_cpu_range(name.category); }

bool has_span_named(const Capture& capture, const std::string& name) {
  return capture.has_events && std::ranges::any_of(capture.names, [&](const Name& each) {
           return each.text == name && can_end_frames(each);
         });
}

/// `step` also names the zone of the Python method `Env.step`.
bool is_method_named(const Name& name, const std::string& marker) {
  return name.category == category::zone && name.text.ends_with('.' + marker);
}

/// Chrome's instant events are read as messages too.
bool is_message(const Message& message, const std::string& text) {
  return message.zone == no_name && message.text == text;
}

/// Leaves out what lies inside another of its thread, as a wrapped environment's `step` does.
Presents ends_of_outermost(std::vector<Present> zones) {
  std::ranges::sort(zones, {}, [](const Present& zone) { return std::tuple(zone.thread, zone.start, -zone.end); });
  Presents ends;
  for (const Present& zone : zones) {
    if (ends.empty() || ends.back().thread != zone.thread || ends.back().end < zone.end)
      ends.push_back({zone.thread, zone.end, zone.end});
  }
  return ends;
}

std::map<ProcessId, Presents> ends_of(const CaptureReader& reader, const std::string& marker) {
  const Capture& capture = reader.capture();
  const bool is_exact = has_span_named(capture, marker);
  ById<NameId, bool> is_marker;
  for (const Name& name : capture.names)
    is_marker.add(is_exact ? name.text == marker && can_end_frames(name) : is_method_named(name, marker));
  std::map<ProcessId, Presents> ends;
  std::map<ProcessId, std::vector<Present>> methods;
  const BatchSource next = reader.spans();
  for (SpanBatch batch; next(batch);) {
    const ProcessId process = capture.threads[batch.thread].process;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (!is_marker[batch.names[row]]) continue;
      const Nanoseconds start = batch.starts[row], end = start + batch.durations[row];
      const bool is_wait = is_call(capture.names[batch.names[row]].category);
      is_exact ? ends[process].push_back({batch.thread, is_wait ? start : end, end})
               : methods[process].push_back({batch.thread, start, end});
    }
  }
  for (auto& [process, zones] : methods) ends[process] = ends_of_outermost(std::move(zones));
  if (!ends.empty()) return ends;
  for_each_row<Message>(reader, [&](const Message& message) {
    if (is_message(message, marker))
      ends[capture.threads[message.thread].process].push_back({message.thread, message.time, message.time});
  });
  return ends;
}

/// Makes one frame of every `count`. The frames are counted from the app's start, as in a recording.
void join_frames(FrameStream& stream, std::int64_t count) {
  if (count == 1) return;
  Presents joined;
  const auto size = static_cast<std::size_t>(count);
  for (auto at = static_cast<std::size_t>((count - stream.first_frame % count) % count); at < stream.presents.size();
       at += size) {
    Present present = stream.presents[at];
    if (stream.has_gaps) present.start = stream.presents[at - std::min(at, size - 1)].start;
    joined.push_back(present);
  }
  stream.presents = std::move(joined);
  stream.first_frame = (stream.first_frame + count - 1) / count;
  stream.marker_every *= count;
}

class MarkedCapture final : public CaptureReader {
 public:
  explicit MarkedCapture(std::unique_ptr<CaptureReader> inner)
      : inner_(std::move(inner)), capture_(inner_->capture()) {}

  [[nodiscard]] const Capture& capture() const override { return capture_; }
  [[nodiscard]] BatchSource spans() const override { return inner_->spans(); }
  bool read_rows(std::size_t block, AllTables::AnyRows rows) const override { return inner_->read_rows(block, rows); }

  /// `every` is 0 to keep the frames that were recorded with this marker, if there are any.
  void mark(const std::string& marker, std::int64_t every) {
    const auto stored = std::ranges::find(capture_.streams, marker, &FrameStream::marker);
    const bool is_stored = stored != capture_.streams.end();
    if (every == 0) every = is_stored && !stored->is_inferred ? stored->marker_every : 1;
    capture_.run.frame_marker = marker;
    capture_.run.frame_marker_every = every;
    if (!is_stored || every % stored->marker_every != 0) divide_anew(marker, is_stored ? stored->marker_every : 0);
    for (FrameStream& stream : capture_.streams) {
      if (stream.marker != marker) continue;
      stream.is_inferred = false;
      join_frames(stream, std::max<std::int64_t>(every / stream.marker_every, 1));
    }
    remove_streams([&](const FrameStream& stream) { return stream.marker == marker && stream.presents.empty(); });
    if (every > 1 && std::ranges::count(capture_.streams, marker, &FrameStream::marker) == 0)
      fail("{} has '{}' fewer than {} times, so --frame-marker-every leaves no frame.", capture_.path, marker, every);
  }

  void add(Loop loop, bool is_inferred) {
    loop.ends.sort_by_end();
    const std::string& program = capture_.threads[loop.ends.front().thread].program;
    const std::string name = fmt::format("{} #{} ({})", program, capture_.streams.size() + 1, loop.marker);
    capture_.streams.add({{.name = std::string(trim(name)),
                           .marker = loop.marker,
                           .marker_every = loop.every,
                           .is_inferred = is_inferred},
                          std::move(loop.ends)});
  }

  /// The frames that --num-frames missed are there now.
  void explain_frame_count() {
    for (Diagnostic& each : capture_.diagnostics) {
      if (each.code == diagnostics::fewer_frames_than_asked.code)
        each.message =
            "--num-frames had no frames to count, since the steps were found after the recording. All of them "
            "are in the capture. To count them as they come, give --frame-marker.";
    }
  }

  void note(Diagnostic diagnostic) { capture_.diagnostics.push_back(std::move(diagnostic)); }

 private:
  /// `stored_every` is that of the frames that the file has with this marker, or 0.
  void divide_anew(const std::string& marker, std::int64_t stored_every) {
    std::map<ProcessId, Presents> ends = ends_of(*inner_, marker);
    if (ends.empty() && stored_every != 0)
      fail("{0} has only one '{1}' in {2}, so --frame-marker-every must be a multiple of {2}.", capture_.path, marker,
           stored_every);
    if (ends.empty() && !has_span_named(capture_, marker)) {
      std::vector<std::string> known;
      for (const Name& name : capture_.names) known.push_back(name.text);
      const bool may_be_python = !capture_.is_imported() && marker.find('.') != std::string::npos;
      fail("{} has no zone, range or call named '{}'.{}{}", capture_.path, marker, suggestion(marker, known),
           may_be_python ? " A Python function is recorded only if `profile` is given it as the marker." : "");
    }
    remove_streams([&](const FrameStream& stream) { return stream.marker == marker; });
    for (auto& [process, presents] : ends) add({marker, 1, std::move(presents)}, false);
  }

  void remove_streams(auto is_removed) {
    std::optional<UnfinishedFrame>& unfinished = capture_.run.unfinished_frame;
    std::optional<UnfinishedFrame> kept_unfinished;
    ById<StreamId, FrameStream> kept;
    for (const StreamId id : capture_.streams.ids()) {
      if (is_removed(capture_.streams[id])) continue;
      const StreamId new_id = kept.add(std::move(capture_.streams[id]));
      if (unfinished && unfinished->stream == id) (kept_unfinished = unfinished)->stream = new_id;
    }
    capture_.streams = std::move(kept);
    unfinished = kept_unfinished;
  }

  std::unique_ptr<CaptureReader> inner_;
  Capture capture_;
};

std::unique_ptr<CaptureReader> with_marker(std::unique_ptr<CaptureReader> reader, const FrameMarker& marker) {
  auto marked = std::make_unique<MarkedCapture>(std::move(reader));
  marked->mark(marker.name, marker.every);
  return marked;
}

/// The marker that --frame-marker-every counts if it is given alone. Empty if the file has none.
std::string stored_marker(const Capture& capture) {
  if (!capture.run.frame_marker.empty()) return capture.run.frame_marker;
  const auto found = std::ranges::find_if(capture.streams, [](const FrameStream& stream) {
    return stream.is_inferred || stream.marker == own_frame_mark || stream.marker == tracy_frame_mark;
  });
  return found != capture.streams.end() ? found->marker : "";
}

}  // namespace

std::unique_ptr<CaptureReader> with_frames(std::unique_ptr<CaptureReader> reader, const FrameMarker& marker) {
  const Capture& capture = reader->capture();
  if (!capture.has_events && marker.is_given())
    fail("{} has no zones or calls with their times, so --frame-marker cannot divide it.", capture.path);
  if (const std::string name = marker.name.empty() ? stored_marker(capture) : marker.name;
      marker.is_given() && !name.empty())
    return with_marker(std::move(reader), {name, marker.every});
  if (!capture.has_events || !capture.run.frame_marker.empty() ||
      (!marker.is_given() && std::ranges::any_of(capture.streams, &FrameStream::is_marked)))
    return reader;

  // Some apps present once or twice as they start, and then render off screen.
  const bool presents = std::ranges::any_of(
      capture.streams, [](const FrameStream& stream) { return stream.presents.size() > 2 || stream.first_frame > 1; });
  const std::int64_t recorded_every = capture.run.frame_marker_every > 1 ? capture.run.frame_marker_every : 0;
  const std::int64_t every = marker.every != 0 ? marker.every : recorded_every;
  std::vector<Loop> loops = presents ? find_loops_beside_viewers(*reader) : find_render_loops(*reader, every);
  for (Loop& loop : presents&& every > 1 ? std::span(loops) : std::span<Loop>()) {
    FrameStream stream{{}, std::move(loop.ends)};
    join_frames(stream, every);
    loop = {loop.marker, every, std::move(stream.presents)};
  }
  std::erase_if(loops, [](const Loop& loop) { return loop.ends.empty(); });
  if (loops.empty() && every <= 1) return reader;

  const char* advice = "--frame-marker-every has no marker to count. Name one with --frame-marker.";
  if (loops.empty() && marker.is_given()) fail("in {}, {}", capture.path, advice);
  auto marked = std::make_unique<MarkedCapture>(std::move(reader));
  if (loops.empty()) marked->note({diagnostics::no_marker_to_count, 1, advice});
  if (!loops.empty() && !presents) marked->explain_frame_count();
  for (Loop& loop : loops) marked->add(std::move(loop), true);
  return marked;
}

std::unique_ptr<CaptureReader> with_kit_frames(std::unique_ptr<CaptureReader> reader) {
  const Capture& capture = reader->capture();
  if (!capture.streams.empty() || !has_span_named(capture, kit_frame_zone)) return reader;
  return with_marker(std::move(reader), {kit_frame_zone});
}

}  // namespace frametap::inline importers
