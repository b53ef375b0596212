// wddm_queue_sum: how much of the time each of Windows' queues for the GPU held a packet.
#include "analysis/calls/groups.h"
#include "model/busy_union.h"
#include "reports/report.h"
#include "reports/stats_table.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

using Stay = std::pair<Nanoseconds, Nanoseconds>;

Table make_wddm_queue_sum(const Analysis& analysis) {
  using Program = std::pair<std::int64_t, std::string>;
  // Its type, name and engine; and its GPU, context and node.
  using PacketQueue = std::pair<std::array<std::string_view, 3>, std::array<OptionalInt64, 3>>;
  std::map<std::pair<Program, PacketQueue>, std::vector<Stay>> queues;
  std::map<Program, Stay> lives;
  const auto text_of = [&](NameId id) {
    return id != no_name ? std::string_view(analysis.capture.names[id].text) : "";
  };
  for_each_row<QueuedPacket>(analysis.reader, [&](const QueuedPacket& packet) {
    if (!analysis.selection.keeps(packet)) return;
    const Span& span = packet.span;
    const Program program{analysis.capture.threads[span.thread].pid, analysis.capture.threads[span.thread].program};
    const PacketQueue queue{{text_of(packet.type), text_of(span.name), text_of(packet.engine)},
                            {packet.gpu, packet.context, packet.node}};
    queues[{program, queue}].emplace_back(span.start, span.end());
    Stay& life = lives.try_emplace(program, span.start, span.end()).first->second;
    life = {std::min(life.first, span.start), std::max(life.second, span.end())};
  });
  std::multimap<double, Row, std::greater<>> by_use;
  for (auto& [key, stays] : queues) {
    const auto& [program, queue] = key;
    const auto& [type, name, engine] = queue.first;
    const auto& [gpu, context, node] = queue.second;
    std::vector<Nanoseconds> times;
    BusyUnion with_any;
    std::ranges::sort(stays);
    for (const auto& [start, end] : stays) times.push_back(end - start), with_any.add(start, end, end - start);
    const Nanoseconds used = with_any.time(), life = lives[program].second - lives[program].first;
    by_use.emplace(
        to_seconds(used) / to_seconds(std::max(life, Nanoseconds(1))),
        joined<Cell>({share_of(used, life), to_cell(stays.size())}, statistic_cells(stats_of(std::move(times))),
                     {program.second, std::string(type), std::string(name), program.first, to_cell(gpu),
                      to_cell(context), std::string(engine), to_cell(node)}));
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
    [](const Analysis& analysis) {
      return why_none_of(analysis, Api::dx12, "packets in WDDM's queues", topic::queued_packets,
                         has_rows_of<QueuedPacket>(analysis.reader));
    },
    "A row for each of a process's queues on Windows. The times are those of its packets.\n"
    "Utilization is the share of the time from the process's first packet to its last in which the queue held any."};

}  // namespace frametap::inline reports
