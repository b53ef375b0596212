// The reports that have a row for each call.
#include <memory>

#include "model/timeline.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap {
namespace {

Cell frame_number(const Capture& capture, const std::optional<FrameRef>& frame) {
  return frame ? Cell(capture.streams[frame->stream].first_frame + frame->place) : Cell();
}

Timeline calls_in_order(const Analysis& analysis, Category wanted) {
  return {analysis.reader.spans(), [&analysis, wanted](ThreadId thread, NameId name, Nanoseconds start) {
            const Selection& selection = analysis.selection;
            return analysis.capture.names[name].category == wanted && selection.keeps(name) &&
                   selection.keeps(thread) && selection.keeps(start);
          }};
}

template <Category Wanted>
Table call_trace(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  Timeline timeline = calls_in_order(analysis, Wanted);
  const auto best = std::ranges::max_element(capture.streams, {},
                                             [&](const FrameStream& stream) { return standing_of(capture, stream); });
  const auto frames = std::make_shared<FrameMap>(capture, best != capture.streams.end() ? best->marker : "");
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
                   printed_name(capture.names[span->name]),
                   frame_number(capture, cursor.at(span->thread, span->start).frame),
                   thread.pid,
                   thread.tid,
                   thread.name};
            return true;
          },
      .notes = {"Frame is n/a for a call that no present follows."},
  };
}

/// The columns are those that nsys has, so that its users' scripts read them.
Table vulkan_trace(const Analysis& analysis) {
  static constexpr std::int64_t class_of_vulkan_calls = 53;
  return {
      .columns = {{"Start", Quantity::time},
                  {"Duration", Quantity::time},
                  {"Name", Quantity::text},
                  {"Event Class", Quantity::id},
                  {"Context", Quantity::id},
                  {"CorrID", Quantity::id},
                  {"Pid", Quantity::id},
                  {"Tid", Quantity::id},
                  {"T-Pri", Quantity::id},
                  {"Thread Name", Quantity::text}},
      .next_row =
          [&capture = analysis.capture, timeline = calls_in_order(analysis, Category::vulkan)](Row& row) mutable {
            const std::optional<Span> span = timeline.next();
            if (!span) return false;
            const Thread& thread = capture.threads[span->thread];
            row = {to_cell(span->start),
                   to_cell(span->duration),
                   capture.names[span->name].text,
                   class_of_vulkan_calls,
                   Cell(),
                   Cell(),
                   thread.pid,
                   thread.tid,
                   Cell(),
                   thread.name};
            return true;
          },
      .notes = {"Context, CorrID and T-Pri are n/a: they are not recorded."},
  };
}

}  // namespace

extern const Report opengl_api_trace{
    "opengl_api_trace",
    "OpenGL API Trace",
    Report::Kind::on_request,
    needs::nothing,
    call_trace<Category::opengl>,
    why_no_api_calls<opengl_api>,
    "A row for each GL, GLES, EGL and GLX call, in order of start. Start counts from the launch of the app."};

extern const Report vulkan_api_trace{
    "vulkan_api_trace",
    "Vulkan API Trace",
    Report::Kind::on_request,
    needs::nothing,
    vulkan_trace,
    why_no_api_calls<vulkan_api>,
    "A row for each Vulkan call, in order of start. Start counts from the launch of the app."};

extern const Report nvtx_mark_trace{"nvtx_mark_trace",
                                    "NVTX Mark Trace",
                                    Report::Kind::on_request,
                                    needs::nothing,
                                    call_trace<Category::nvtx_mark>,
                                    why_no_nvtx_ranges,
                                    "A row for each NVTX mark, in order. Start counts from the launch of the app."};

extern const Report osrt_trace{
    "osrt_trace",
    "OS Runtime Trace",
    Report::Kind::on_request,
    needs::nothing,
    call_trace<Category::os>,
    why_no_os_calls,
    "A row for each recorded OS call, in order of start. Start counts from the launch of the app."};

}  // namespace frametap
