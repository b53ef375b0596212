// frame_trace: a row for each frame.
#include "analysis/frames/partial_frame.h"
#include "reports/frames/caveats.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Row frame_row(const Analysis& analysis, StreamId id, std::size_t frame, bool has_calls) {
  const FrameStream& stream = analysis.capture.streams[id];
  has_calls = has_calls && (frame >= first_timed(stream) || !is_cut_from_longer_run(analysis.capture));
  const FrameCallFold::Counts counts = has_calls ? analysis.frame_calls->of(id, frame) : FrameCallFold::Counts();
  const Cell not_measured;
  const bool has_time = frame >= first_timed(stream);
  const std::optional<double> energy =
      has_time ? analysis.sensors().energy({frame_begin(stream, frame), stream.presents[frame].end}) : std::nullopt;
  return {stream.name,
          stream.frame_at(frame),
          has_time ? to_cell(frame_begin(stream, frame) + analysis.origin) : not_measured,
          has_time ? to_cell(frame_time(stream, frame)) : not_measured,
          to_cell(analysis.frame_costs->cpu(id, frame)),
          to_cell(analysis.frame_costs->gpu(id, frame)),
          to_cell(present_wait(stream, frame)),
          to_cell(displayed_at(stream, frame)),
          has_calls ? to_cell(counts.calls) : not_measured,
          has_calls ? to_cell(counts.draws) : not_measured,
          energy ? Cell(Decimal{1000 * *energy, 3}) : not_measured};
}

Table make_frame_trace(const Analysis& analysis) {
  Api api = main_api(analysis.capture);
  const bool has_calls = was_traced(analysis.capture, api) && analysis.frame_calls;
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
                  {"Draws", Quantity::count},
                  {"Energy (mJ)", Quantity::count}},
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
      .notes = frame_notes(analysis, FrameDetail::frames),
      .caveats = frame_caveats(analysis, FrameDetail::frames),
  };
  if (!has_calls && analysis.capture.has_events)
    table.notes.push_back(std::string("Calls and Draws are n/a: ") + info(api).trace_value + " was not in --trace.");
  if (analysis.capture.has_events) table.notes.push_back("Where Energy is n/a, " + why_no_energy(analysis));
  return table;
}

}  // namespace

extern const Report frame_trace{
    "frame_trace",
    "Frame Trace",
    Report::Kind::on_request,
    needs::frame_calls | needs::frame_costs,
    make_frame_trace,
    why_no_frames,
    "A row for each frame. Frame N is the work that ends with the stream's Nth present.\n"
    "CPU Time, GPU Time, Calls and Draws are of what was done since the thread's last present, on any stream.\n"
    "Energy is what the devices that measure their power used during the frame, for all programs together."};

}  // namespace frametap::inline reports
