// opengl_api_sum and osrt_sum: a row for each function.
#include <algorithm>

#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap {
namespace {

template <Category Wanted>
Table call_sum(const Analysis& analysis) {
  const auto& names = analysis.capture.names;
  const auto& stats = analysis.durations;
  std::vector<NameId> listed;
  Nanoseconds total{};
  for (const NameId id : names.ids()) {
    if (names[id].category != Wanted || !analysis.selection.keeps(id) || stats[id].moments.count() == 0) continue;
    listed.push_back(id);
    total += stats[id].moments.total();
  }
  std::sort(listed.begin(), listed.end(), [&](NameId a, NameId b) {
    const Nanoseconds total_a = stats[a].moments.total();
    const Nanoseconds total_b = stats[b].moments.total();
    return total_a != total_b ? total_a > total_b : names[a].text < names[b].text;
  });

  std::vector<Row> rows;
  for (const NameId id : listed) {
    const Moments& calls = stats[id].moments;
    rows.push_back({share_of(calls.total(), total), to_cell(calls.total()), to_cell(calls.count()), calls.mean(),
                    stats[id].median, to_cell(calls.min()), to_cell(calls.max()), calls.deviation(), names[id].text});
  }
  return {{{"Time", Quantity::share},
           {"Total Time", Quantity::time},
           {"Num Calls", Quantity::count},
           {"Avg", Quantity::mean_time},
           {"Med", Quantity::mean_time},
           {"Min", Quantity::time},
           {"Max", Quantity::time},
           {"StdDev", Quantity::mean_time},
           {"Name", Quantity::text}},
          rows_from(std::move(rows))};
}

}  // namespace

extern const Report opengl_api_sum{
    "opengl_api_sum",
    "OpenGL API Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<Category::opengl>,
    why_no_opengl_calls,
    "A row for each GL, GLES, EGL and GLX function, the largest total time first.\n"
    "Times are those of the calling thread, from call to return. Time (%) is a share of the listed rows' total."};

extern const Report osrt_sum{
    "osrt_sum",
    "OS Runtime Summary",
    Report::Kind::summary,
    needs::durations,
    call_sum<Category::os>,
    why_no_os_calls,
    "A row for each C library function that waits or enters the kernel, the largest total time first.\n"
    "Calls shorter than profile's --osrt-threshold are not counted. All threads add up, idle ones too."};

}  // namespace frametap
