// The reports of counters and of memory.
#include "analysis/counters.h"

#include <algorithm>

#include <fmt/format.h>
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

/// The names that have samples, with their sums. They are in order of category, and then of text.
std::vector<std::pair<const Name*, CounterSum>> named_sums(const Analysis& analysis, bool (*is_wanted)(Category)) {
  const ById<NameId, CounterSum> sums = sum_counters(analysis.reader, analysis.selection);
  std::vector<std::pair<const Name*, CounterSum>> listed;
  for (const NameId id : sums.ids()) {
    const Name& name = analysis.capture.names[id];
    if (sums[id].count > 0 && is_wanted(name.category)) listed.emplace_back(&name, sums[id]);
  }
  std::ranges::sort(listed, {}, [](const auto& entry) { return std::tie(entry.first->category, entry.first->text); });
  return listed;
}

bool is_counter(Category category) { return category == category::counter || category == category::memory; }

std::string counter_name(const Name& name) {
  return name.category == category::counter ? name.text : name.text + " (B)";
}

Cell bytes(double value) { return static_cast<std::int64_t>(std::clamp(value, 0.0, 1e18)); }

template <Category Wanted>
Table memory_table(const Analysis& analysis) {
  auto listed = named_sums(analysis, [](Category category) { return category == Wanted; });
  std::ranges::stable_sort(listed, {}, [](const auto& entry) { return -entry.second.max; });
  std::vector<Row> rows;
  rows.reserve(listed.size());
  for (const auto& [name, sum] : listed)
    rows.push_back({name->text, bytes(sum.last.value), bytes(sum.max),
                    sum.last.objects ? Cell(*sum.last.objects) : Cell(), name->source});
  return {.columns = {{"Category", Quantity::text},
                      {"Current (B)", Quantity::count},
                      {"Peak (B)", Quantity::count},
                      {"Objects", Quantity::count},
                      {"Source", Quantity::text}},
          .next_row = rows_from(std::move(rows)),
          .notes = {"Objects is n/a for figures that come from the driver or the kernel."}};
}

/// To six digits, or to one decimal place if that is more.
double rounded_mean(double mean) {
  return std::strtod((std::abs(mean) < 1e5 ? fmt::format("{:.5e}", mean) : fmt::format("{:.1f}", mean)).c_str(),
                     nullptr);
}

Table counter_table(const Analysis& analysis) {
  std::vector<Row> rows;
  for (const auto& [name, sum] : named_sums(analysis, is_counter))
    rows.push_back({counter_name(*name), to_cell(sum.count), rounded_mean(static_cast<double>(sum.total / sum.count)),
                    sum.min, sum.max, sum.last.value});
  return {{{"Name", Quantity::text},
           {"Count", Quantity::count},
           {"Avg", Quantity::value},
           {"Min", Quantity::value},
           {"Max", Quantity::value},
           {"Last", Quantity::value}},
          rows_from(std::move(rows))};
}

Table sample_table(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::vector<CounterSample> samples;
  for_each_sample(analysis.reader, analysis.selection, [&](const CounterSample& sample) {
    if (is_counter(capture.names[sample.name].category)) samples.push_back(sample);
  });
  std::ranges::stable_sort(samples, {}, &CounterSample::time);
  return {{{"Time", Quantity::time}, {"Name", Quantity::text}, {"Value", Quantity::value}},
          [&capture, origin = analysis.origin, samples = std::move(samples), next = std::size_t{0}](Row& row) mutable {
            if (next == samples.size()) return false;
            const CounterSample& sample = samples[next++];
            row = {to_cell(sample.time + origin), counter_name(capture.names[sample.name]), sample.value};
            return true;
          }};
}

}  // namespace

extern const Report mem_sum{
    "mem_sum",
    "Memory Summary",
    Report::Kind::summary,
    needs::nothing,
    memory_table<category::memory>,
    why_no_memory,
    "A row for each category of memory, the highest peak first. Current and Objects are those at the end.\n"
    "Source is exact, estimated from formats and sizes, or driver. The categories overlap, and do not add up."};

extern const Report mem_detail_sum{
    "mem_detail_sum",
    "Memory by Kind and by Label",
    Report::Kind::on_request,
    needs::nothing,
    memory_table<category::memory_detail>,
    why_no_memory,
    "The textures, images and buffers of mem_sum, once by their kind and once more by their debug label."};

extern const Report counter_sum{"counter_sum",
                                "Counter Summary",
                                Report::Kind::summary,
                                needs::nothing,
                                counter_table,
                                why_no_counters,
                                "A row for each counter of the app's, and for each category of memory. Avg is the mean "
                                "of its values, however long each held."};

extern const Report counter_trace{
    "counter_trace",
    "Counter Trace",
    Report::Kind::on_request,
    needs::nothing,
    sample_table,
    why_no_counters,
    "A row for each value of a counter, and for each change in a category of memory, in order."};

}  // namespace frametap::inline reports
