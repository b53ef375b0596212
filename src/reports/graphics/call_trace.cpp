// The reports that have a row for each call.
#include "model/timeline.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

template <Category Wanted>
Table call_trace(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  Timeline timeline = analysis.selection.in_order(analysis.reader, Wanted);
  return {
      .columns = {{"Start", Quantity::time},
                  {"Duration", Quantity::time},
                  {"Name", Quantity::text},
                  {"Frame", Quantity::id},
                  {"Pid", Quantity::id},
                  {"Tid", Quantity::id},
                  {"Thread Name", Quantity::text}},
      .next_row =
          [&capture, origin = analysis.origin, timeline = std::move(timeline),
           frames = FrameNumbers(capture)](Row& row) mutable {
            const std::optional<Span> span = timeline.next();
            if (!span) return false;
            const Thread& thread = capture.threads[span->thread];
            row = {to_cell(span->start + origin),
                   to_cell(span->duration),
                   printed_name(capture.names[span->name]),
                   to_cell(frames.at(span->thread, span->start)),
                   thread.pid,
                   thread.tid,
                   thread.name};
            return true;
          },
      .notes = {"Frame is n/a for a call that no present follows."},
  };
}

}  // namespace

extern const Report opengl_api_trace{
    "opengl_api_trace",
    "OpenGL API Trace",
    Report::Kind::on_request,
    needs::nothing,
    call_trace<calls_of(Api::opengl)>,
    why_no_api_calls<Api::opengl>,
    "A row for each GL, GLES, EGL and GLX call, in order of start. Start counts from the launch of the app."};

extern const Report nvtx_mark_trace{"nvtx_mark_trace",
                                    "NVTX Mark Trace",
                                    Report::Kind::on_request,
                                    needs::nothing,
                                    call_trace<category::nvtx_mark>,
                                    why_no_nvtx_ranges,
                                    "A row for each NVTX mark, in order. Start counts from the launch of the app."};

extern const Report osrt_trace{
    "osrt_trace",
    "OS Runtime Trace",
    Report::Kind::on_request,
    needs::nothing,
    call_trace<category::os>,
    why_no_os_calls,
    "A row for each recorded OS call, in order of start. Start counts from the launch of the app."};

}  // namespace frametap::inline reports
