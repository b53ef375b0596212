// api_wait_sum: what the driver asked of the operating system inside each graphics call.
#include <algorithm>

#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

Table make_api_wait_sum(const Analysis& analysis) {
  std::vector<const Waits::value_type*> listed;
  for (const auto& wait : analysis.waits) {
    const auto& names = analysis.capture.names;
    if (!is_driver_call(names[wait.first.first].category) || names[wait.first.second].category != category::os)
      continue;
    if (analysis.selection.keeps(wait.first.first) || analysis.selection.keeps(wait.first.second))
      listed.push_back(&wait);
  }
  std::stable_sort(listed.begin(), listed.end(),
                   [](auto* a, auto* b) { return a->second.total() > b->second.total(); });

  std::vector<Row> rows;
  for (const auto* wait : listed) {
    const auto [api_call, os_call] = wait->first;
    const Moments& calls = wait->second;
    // The graphics call is missing, or some of its time is, if it began before the window or never returned.
    const Nanoseconds whole = analysis.durations[api_call].moments.total();
    rows.push_back({analysis.capture.names[api_call].text, analysis.capture.names[os_call].text, to_cell(calls.total()),
                    to_cell(calls.count()), calls.total() <= whole ? share_of(calls.total(), whole) : Cell()});
  }
  return {
      .columns = {{"API Call", Quantity::text},
                  {"OS Call", Quantity::text},
                  {"Total Time", Quantity::time},
                  {"Num Calls", Quantity::count},
                  {"Share", Quantity::share}},
      .next_row = rows_from(std::move(rows)),
      .notes = {"Share is n/a where the graphics call itself was not recorded: it was not traced, began before the "
                "window, or never returned."},
  };
}

}  // namespace

extern const Report api_wait_sum{
    "api_wait_sum",
    "OS Calls Inside Graphics Calls",
    Report::Kind::summary,
    needs::durations | needs::waits,
    make_api_wait_sum,
    why_no_waits,
    "A row for each OS function that was called inside a graphics function, such as poll inside eglSwapBuffers.\n"
    "In an export of Nsight Systems, CUDA's functions count too.\n"
    "Share (%) is its part of that graphics function's total time."};

}  // namespace frametap::inline reports
