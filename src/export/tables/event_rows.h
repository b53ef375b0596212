// The rows that the tables of events have in SQL and in Parquet.
#pragma once

#include "analysis/analysis.h"
#include "analysis/calls/span_tree.h"

namespace frametap::inline exports {

/// Spans are stored by column, so they are declared here for the exports alone.
struct SpanRow : PlacedSpan {
  static constexpr TableInfo table{
      0, "spans", "name, category, start_ns, duration_ns, frame, inside, pid, tid, thread, self_ns, depth, parent"};

  static void columns(auto& row, auto& column) {
    span_columns(row.span, column), column("inside", row.inside);
    column("self_ns", row.self), column("depth", row.depth), column("parent", row.parent);
  }
  [[nodiscard]] Span anchor() const { return span; }
};

using SqlTables = EventTables::With<SpanRow>;

/// Calls `visit(row)` for each row that the filters select.
template <class Row>
void for_each_selected(const Analysis& analysis, auto visit) {
  const Selection& selection = analysis.selection;
  const auto add = [&](const Row& row) {
    if (selection.keeps(row)) visit(row);
  };
  if constexpr (std::is_same_v<Row, SpanRow>) {
    for_each_placed_span(
        analysis.reader, [&](ThreadId thread) { return selection.keeps(thread); },
        [&](std::span<const PlacedSpan> spans) {
          for (const PlacedSpan& span : spans) add({span});
        });
  } else if constexpr (std::is_same_v<Row, StateSpan>) {
    for_each_row<Row>(analysis.reader, [&](const StateSpan& whole) {
      if (const StateSpan span = clipped(whole, selection.begin(), selection.end()); span.duration > Nanoseconds{})
        add(span);
    });
  } else {
    for_each_row<Row>(analysis.reader, add);
  }
}

}  // namespace frametap::inline exports
