// frame_budget: a typical frame's time along its critical path.
#include <fmt/format.h>

#include "analysis/path/budget_rows.h"
#include "base/text.h"
#include "reports/devices.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

/// In tenths of a percent. The largest remainders are rounded up, so that the shares add up as they are printed.
std::vector<std::int64_t> rounded_shares(const std::vector<BudgetRow>& rows, Nanoseconds frame) {
  std::vector<std::int64_t> shares;
  std::vector<std::pair<double, std::size_t>> remainders;
  std::int64_t left = 1000;
  for (const BudgetRow& row : rows) {
    const double exact = 1000 * to_seconds(row.time) / to_seconds(frame);
    left -= shares.emplace_back(static_cast<std::int64_t>(exact));
    remainders.emplace_back(static_cast<double>(shares.back()) - exact, remainders.size());
  }
  std::ranges::sort(remainders);
  for (const auto& [remainder, at] : remainders) shares[at] += left-- > 0 ? 1 : 0;
  return shares;
}

Table make_frame_budget(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::vector<Row> rows;
  if (const std::optional<StreamId> id = analysis.selection.main_stream();
      id && capture.has_events && analysis.study->of(*id).verdict > Verdict::nothing_to_go_by) {
    const CallStacks& stacks = analysis.stacks();
    const std::vector<BudgetRow> parts = budget_rows(capture, analysis.study->of(*id), stacks);
    const std::vector<std::int64_t> shares = rounded_shares(parts, analysis.study->of(*id).budget.frame);
    const auto text_of = [&](NameId name) { return name != no_name ? Cell(capture.names[name].text) : Cell(); };
    for (const BudgetRow& part : parts) {
      rows.push_back({Fraction{shares[rows.size()], 1000}, to_cell(part.time), name_of(part.kind),
                      part.threads.empty() ? Cell() : describe_threads(capture, part.threads),
                      part.frame ? Cell(function_of(part, stacks)) : text_of(part.call),
                      part.frame ? if_known(stacks.location_of(*part.frame)) : Cell(),
                      part.callee ? Cell(stacks[*part.callee].name) : text_of(part.call), text_of(part.object)});
    }
  }
  return {.columns = {{"Share", Quantity::share},
                      {"Time", Quantity::time},
                      {"Kind", Quantity::text},
                      {"Thread", Quantity::text},
                      {"Function", Quantity::text},
                      {"Location", Quantity::text},
                      {"Call", Quantity::text},
                      {"Object", Quantity::text, Column::Overflow::cut_at_start}},
          .next_row = rows_from(std::move(rows)),
          .unit = in_milliseconds,
          .notes = {"Function is n/a for time with too few stack samples, and for the parts under 0.5%, which are put "
                    "together. Location needs code that was built with -g. Call and Object are n/a where the time is "
                    "in no call."}};
}

std::string why_no_budget(const Analysis& analysis) {
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id || analysis.study->of(*id).range.size() == 0) return why_no_frames(analysis);
  return fmt::format("no frame budget for {}: {}", analysis.capture.path,
                     analysis.study->of(*id).sample.typical.empty() ? "a frame time needs two presents."
                                                                    : "it has neither thread states nor OS calls.");
}

}  // namespace

extern const Report frame_budget{
    "frame_budget",
    "Frame Budget",
    Report::Kind::summary,
    needs::study,
    make_frame_budget,
    why_no_budget,
    "A row for each part of a typical frame, along its critical path through the app's threads and the GPU.\n"
    "The shares add up to 100. Work that the frame does not wait for is not in it.\n"
    "Kind is code, driver, kernel, gpu, display, cpu wait, io, sleep or unknown.\n"
    "Function is the innermost function of the app's own, or else the call that takes the time.\n"
    "Call is the recorded call, or the function of a library, in which it spends that time."};

}  // namespace frametap::inline reports
