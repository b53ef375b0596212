// wddm_queue_sum: how much of the time each of Windows' queues for the GPU held a packet.
#include "analysis/calls/groups.h"
#include "model/busy_union.h"
#include "model/details.h"
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

using Stay = std::pair<Nanoseconds, Nanoseconds>;

Table make_wddm_queue_sum(const Analysis& analysis) {
  using Program = std::pair<std::int64_t, std::string>;
  std::map<std::pair<Program, QueuedPacket::Queue>, std::vector<Stay>> queues;
  std::map<Program, Stay> lives;
  if (const Details* details = analysis.reader.details()) {
    details->queued_packets([&](const QueuedPacket& packet) {
      if (!analysis.selection.keeps(packet.thread) || !analysis.selection.keeps(packet.start)) return;
      const Thread& thread = analysis.capture.threads[packet.thread];
      const Program program{thread.pid, thread.program};
      queues[{program, packet.queue}].emplace_back(packet.start, packet.end);
      Stay& life = lives.try_emplace(program, packet.start, packet.end).first->second;
      life = {std::min(life.first, packet.start), std::max(life.second, packet.end)};
    });
  }
  std::multimap<double, Row, std::greater<>> by_use;
  for (auto& [key, stays] : queues) {
    const auto& [program, queue] = key;
    std::vector<Nanoseconds> times;
    BusyUnion with_any;
    std::ranges::sort(stays);
    for (const auto& [start, end] : stays) times.push_back(end - start), with_any.add(start, end, end - start);
    const Nanoseconds used = with_any.time(), life = lives[program].second - lives[program].first;
    by_use.emplace(
        to_seconds(used) / to_seconds(std::max(life, Nanoseconds(1))),
        joined<Cell>({share_of(used, life), to_cell(stays.size())}, statistic_cells(stats_of(std::move(times))),
                     {program.second, queue.type, queue.name, program.first, to_cell(queue.gpu), to_cell(queue.context),
                      queue.engine, to_cell(queue.node)}));
  }
  std::vector<Row> rows;
  rows.reserve(by_use.size());
  for (auto& [use, row] : by_use) rows.push_back(std::move(row));
  using enum Quantity;
  return {.columns = joined<Column>({{"Utilization", share}, {"Instances", count}}, statistic_columns(),
                                    {{"Name", text},
                                     {"Q Type", text},
                                     {"Q Name", text},
                                     {"PID", id},
                                     {"GPU ID", id},
                                     {"Context", id},
                                     {"Engine", text},
                                     {"Node Ord", id}}),
          .next_row = rows_from(std::move(rows)),
          .notes = {not_in_export}};
}

}  // namespace

extern const Report wddm_queue_sum{
    "wddm_queue_sum",
    "WDDM Queue Utilization Summary",
    Report::Kind::summary,
    needs::nothing,
    make_wddm_queue_sum,
    [](const Analysis& analysis) { return why_not_in_export(analysis, "packets in WDDM's queues", "--trace=wddm"); },
    "A row for each of a process's queues on Windows. The times are those of its packets.\n"
    "Utilization is the share of the time from the process's first packet to its last in which the queue held any."};

}  // namespace frametap::inline reports
