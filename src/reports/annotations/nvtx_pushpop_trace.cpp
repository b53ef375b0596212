// nvtx_pushpop_trace: a row for each pushed range, with its place among the others.
#include <fmt/format.h>

#include <deque>

#include "analysis/calls/nesting.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

using Path = std::vector<NestedRanges::Range>;

struct Children {
  Nanoseconds time{};
  std::uint64_t count = 0;
};

/// By each range's number, less 1. A row comes before those of its children, so this takes a pass of its own.
std::deque<Children> add_up_children(const CaptureReader& reader) {
  std::deque<Children> all;
  NestedRanges ranges(reader, category::nvtx_push_pop);
  while (const Path* path = ranges.next()) {
    all.emplace_back();
    if (path->size() < 2) continue;
    Children& siblings = all[(path->end() - 2)->number - 1];
    siblings = {siblings.time + path->back().span.duration, siblings.count + 1};
  }
  return all;
}

Row range_row(const Analysis& analysis, const Path& path, const Children& children) {
  const Capture& capture = analysis.capture;
  const auto& [span, number] = path.back();
  const std::string name = printed_name(capture.names[span.name]);
  const Thread& thread = capture.threads[span.thread];
  const std::size_t level = path.size() - 1;
  std::string stack;
  for (const NestedRanges::Range& range : path) stack += fmt::format(":{}", range.number);
  return {to_cell(span.start + analysis.origin),
          to_cell(span.start + span.duration + analysis.origin),
          to_cell(span.duration),
          to_cell(children.time),
          to_cell(span.duration - children.time),
          name,
          thread.pid,
          thread.tid,
          to_cell(level),
          to_cell(children.count),
          to_cell(number),
          level > 0 ? to_cell(path[level - 1].number) : Cell(),
          stack,
          std::string(2 * level, '-') + name};
}

Table make_nvtx_pushpop_trace(const Analysis& analysis) {
  return {
      .columns = {{"Start", Quantity::time},
                  {"End", Quantity::time},
                  {"Duration", Quantity::time},
                  {"DurChild", Quantity::time},
                  {"DurNonChild", Quantity::time},
                  {"Name", Quantity::text},
                  {"PID", Quantity::id},
                  {"TID", Quantity::id},
                  {"Lvl", Quantity::count},
                  {"NumChild", Quantity::count},
                  {"RangeId", Quantity::id},
                  {"ParentId", Quantity::id},
                  {"RangeStack", Quantity::text},
                  {"NameTree", Quantity::text}},
      .next_row =
          [&analysis, children = add_up_children(analysis.reader),
           ranges = NestedRanges(analysis.reader, category::nvtx_push_pop)](Row& row) mutable {
            const Selection& selection = analysis.selection;
            while (const Path* path = ranges.next()) {
              const auto& [span, number] = path->back();
              if (!selection.keeps(span)) continue;
              row = range_row(analysis, *path, children[number - 1]);
              return true;
            }
            return false;
          },
      .notes = {"ParentId is n/a for a range that is inside no other."},
  };
}

}  // namespace

extern const Report nvtx_pushpop_trace{
    "nvtx_pushpop_trace",
    "NVTX Push/Pop Range Trace",
    Report::Kind::on_request,
    needs::nothing,
    make_nvtx_pushpop_trace,
    why_no_nvtx_ranges,
    "A row for each NVTX range that was pushed and popped, in order of start. Ranges nest by thread and by domain."};

}  // namespace frametap::inline reports
