// frame_trace: a row for each frame.
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap {
namespace {

Row frame_row(const Analysis& analysis, StreamId id, std::size_t frame, bool has_calls) {
  const FrameStream& stream = analysis.capture.streams[id];
  const Present& present = stream.presents[frame];
  const FrameCallFold::Counts counts = analysis.frame_calls->of(id, frame);
  const Cell not_measured;
  return {stream.name,
          stream.first_frame + static_cast<std::int64_t>(frame),
          frame > 0 ? to_cell(stream.presents[frame - 1].end) : not_measured,
          frame > 0 ? to_cell(present.end - stream.presents[frame - 1].end) : not_measured,
          not_measured,
          not_measured,
          to_cell(present.end - present.start),
          not_measured,
          has_calls ? to_cell(counts.calls) : not_measured,
          has_calls ? to_cell(counts.draws) : not_measured};
}

Table make(const Analysis& analysis) {
  const bool has_calls = was_traced(analysis.capture, Category::opengl);
  Table table{
      .columns = {{"Stream", Quantity::text},
                  {"Frame", Quantity::id},
                  {"Start", Quantity::time},
                  {"Frame Time", Quantity::time},
                  {"CPU Time", Quantity::time},
                  {"GPU Time", Quantity::time},
                  {"Present Wait", Quantity::time},
                  {"Displayed At", Quantity::time},
                  {"Calls", Quantity::count},
                  {"Draws", Quantity::count}},
      .next_row =
          [&analysis, has_calls, next_stream = std::uint32_t{0}, left = FrameRange{}](Row& row) mutable {
            while (left.size() == 0) {
              if (next_stream == analysis.capture.streams.size()) return false;
              left = analysis.selection.frames_of(analysis.capture.streams[StreamId{next_stream++}]);
            }
            row = frame_row(analysis, StreamId{next_stream - 1}, left.first++, has_calls);
            return true;
          },
      .unit = in_milliseconds,
      .notes = {"Start and Frame Time are n/a for a stream's first recorded frame: N presents give N - 1 frame times.",
                "CPU Time, GPU Time and Displayed At are n/a: the capture has no thread states, GPU timings or display "
                "times."},
  };
  if (!has_calls) table.notes.emplace_back("Calls and Draws are n/a: opengl was not in --trace.");
  return table;
}

}  // namespace

extern const Report frame_trace{
    "frame_trace",
    "Frame Trace",
    Report::Kind::trace,
    needs::frame_calls,
    make,
    why_no_frames,
    "A row for each frame. Frame N is the work that ends with the stream's Nth present.\n"
    "Calls and Draws count the graphics calls since the thread's last present, on any stream."};

}  // namespace frametap
