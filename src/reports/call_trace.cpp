// opengl_api_trace and osrt_trace: a row for each call.
#include <memory>

#include "analysis/timeline.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap {
namespace {

Cell frame_number(const Capture& capture, const std::optional<FrameRef>& frame) {
  return frame ? Cell(capture.streams[frame->stream].first_frame + frame->place) : Cell();
}

template <Category Wanted>
Table call_trace(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const Selection& selection = analysis.selection;
  Timeline timeline(analysis.reader.spans(), [&](ThreadId thread, NameId name, Nanoseconds start) {
    return capture.names[name].category == Wanted && selection.keeps(name) && selection.keeps(thread) &&
           selection.keeps(start);
  });
  const auto frames = std::make_shared<FrameMap>(capture, has_marked_stream(capture));
  return {
      .columns = {{"Start", Quantity::time},
                  {"Duration", Quantity::time},
                  {"Name", Quantity::text},
                  {"Frame", Quantity::id},
                  {"Pid", Quantity::id},
                  {"Tid", Quantity::id},
                  {"Thread Name", Quantity::text}},
      .next_row =
          [&capture, timeline = std::move(timeline), frames, cursor = FrameMap::Cursor(*frames)](Row& row) mutable {
            const std::optional<Span> span = timeline.next();
            if (!span) return false;
            const Thread& thread = capture.threads[span->thread];
            row = {to_cell(span->start),
                   to_cell(span->duration),
                   capture.names[span->name].text,
                   frame_number(capture, cursor.at(span->thread, span->start).frame),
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
    Report::Kind::trace,
    needs::nothing,
    call_trace<Category::opengl>,
    why_no_opengl_calls,
    "A row for each GL, GLES, EGL and GLX call, in order of start. Start counts from the launch of the app."};

extern const Report osrt_trace{
    "osrt_trace",
    "OS Runtime Trace",
    Report::Kind::trace,
    needs::nothing,
    call_trace<Category::os>,
    why_no_os_calls,
    "A row for each recorded OS call, in order of start. Start counts from the launch of the app."};

}  // namespace frametap
