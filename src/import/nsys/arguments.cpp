#include "import/nsys/arguments.h"

#include <fmt/format.h>

namespace frametap::nsys {
namespace {

OptionalInt32 narrow(OptionalInt64 value) {
  return value && *value == static_cast<std::int32_t>(*value) ? OptionalInt32(*value) : std::nullopt;
}

/// The three queues of Windows' display driver model. A packet has a row when it enters, and another when it leaves.
struct PacketTables {
  const char* type;
  const char* prefix;
  const char* queue_column;
  const char* number_column;
};

constexpr PacketTables packet_tables[] = {
    {"CPU queue", "WDDM_QUEUE_PACKET_", "context", "submitSequence"},
    {"DMA queue", "WDDM_DMA_PACKET_", "context", "ulQueueSubmitSequence"},
    {"Paging queue", "WDDM_PAGING_QUEUE_PACKET_", "pagingQueue", "sequenceId"},
};

}  // namespace

ArgumentReader::ArgumentReader(Source& source) : source_(source) {
  source.tables.scan("ThreadNames", {"globalTid", "priority"},
                     [&](const Tables::Row& row) { priorities_[row.integer(0)] = narrow(row.integer(1)); });
  source.tables.scan("MPI_RANKS", {"globalTid", "rank"},
                     [&](const Tables::Row& row) { ranks_[pid_in(row.integer(0).value_or(0))] = row.integer(1); });
}

bool ArgumentReader::add_call_columns(Api api, std::vector<const char*>& columns) {
  const std::size_t before = columns.size();
  if (api == Api::cuda || api == Api::vulkan) columns.insert(columns.end(), {"returnValue", "contextId"});
  if (api == Api::mpi) columns.insert(columns.end(), {"tag", "remoteRank", "rootRank", "size", "recvSize"});
  return columns.size() > before;
}

void ArgumentReader::add_call(const SpanTable& table, const Span& span, const Tables::Row& row) {
  if (table.category.api != Api::mpi)
    return source_.sorter.add_row(CallArguments{span, row.integer(6), row.integer(5), row.integer(7),
                                                narrow(row.integer(3)), priorities_[row.integer(2)]});
  MpiCall call{span, row.integer(6), ranks_[pid_in(row.integer(2).value_or(0))], row.integer(7), row.integer(8)};
  (table.name == std::string_view(collectives) ? call.sent : call.size) = row.integer(9);
  call.received = row.integer(10);
  source_.sorter.add_row(call);
}

void ArgumentReader::add_operation_columns(std::string_view table, std::vector<const char*>& columns) {
  columns.insert(columns.end(), {"contextId", "greenContextId", "streamId"});
  if (table == kernels) {
    columns.insert(columns.end(), {"shortName", "mangledName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
                                   "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"});
  } else {
    columns.insert(columns.end(), {"bytes", "virtualAddress", table == copies ? "srcKind" : "memKind", "dstKind"});
  }
}

GpuOperation ArgumentReader::operation(std::string_view table, const Span& span, Source::CudaDevice device,
                                       const Tables::Row& row) {
  const auto at = [&row](int column) { return narrow(row.integer(column)); };
  GpuOperation work{.span = span,
                    .queue = device.queue,
                    .gpu_name = at(4) ? device.name : no_name,
                    .correlation = row.integer(3),
                    .device = at(4),
                    .context = at(6),
                    .green_context = at(7),
                    .stream = at(8)};
  if (table == kernels) {
    work.base_name = source_.text(row.integer(9)), work.mangled_name = source_.text(row.integer(10));
    work.grid = {at(11), at(12), at(13)};
    work.block = {at(14), at(15), at(16)};
    work.registers = at(17), work.static_memory = at(18), work.dynamic_memory = at(19);
    return work;
  }
  if (row.integer(9).value_or(-1) >> 48 == 0) work.bytes = row.integer(9);
  work.address = row.integer(10);
  const auto kind = [&](OptionalInt32 code) { return code ? source_.text(memory_kind_name(*code)) : no_name; };
  work.source_kind = kind(at(11)), work.destination_kind = kind(at(12));
  const std::int64_t copy = table == copies ? row.integer(5).value_or(0) : 0;
  if (copy >= first_unified_copy && copy < first_unified_copy + 3)
    work.migration = static_cast<GpuOperation::Migration>(copy - first_unified_copy + 1);
  return work;
}

std::optional<Span> ArgumentReader::instant_in(const Tables::Row& row) {
  std::optional<Span> at = source_.times_in(row);
  if (!at || !source_.sorter.admit(at->start, {})) return std::nullopt;
  at->thread = source_.thread(row.integer(2));
  return at;
}

void ArgumentReader::read_page_faults() {
  source_.tables.scan(
      "CUDA_UM_CPU_PAGE_FAULT_EVENTS", {"start", "start", "globalPid", "address", "CpuInstruction", "originalFaultPc"},
      [&](const Tables::Row& row) {
        const std::optional<Span> at = instant_in(row);
        if (!at) return;
        const OptionalInt64 counter = row.integer(5);
        const std::string instruction =
            source_.tables.find_text(row.integer(4))
                .value_or(counter ? fmt::format("0x{:X}", static_cast<std::uint64_t>(*counter)) : "(no name)");
        source_.sorter.add_row(PageFaults{at->start, at->thread, false, 1, row.integer(3), source_.text(instruction)});
      });
  source_.tables.scan("CUDA_UM_GPU_PAGE_FAULT_EVENTS", {"start", "start", "globalPid", "address", "numberOfPageFaults"},
                      [&](const Tables::Row& row) {
                        if (const std::optional<Span> at = instant_in(row))
                          source_.sorter.add_row(PageFaults{at->start, at->thread, true,
                                                            narrow(row.integer(4)).value_or(1), row.integer(3)});
                      });
}

void ArgumentReader::read_queued_packets() {
  using Row = Tables::Row;
  const Tables& tables = source_.tables;
  std::map<OptionalInt64, std::string> engines;
  tables.scan("ENUM_DXGK_ENGINE_TYPE", {"id", "label"}, [&](const Row& row) { engines[row.integer(0)] = row.text(1); });
  std::map<OptionalInt64, std::pair<std::string, OptionalInt64>> contexts;
  tables.scan("TARGET_INFO_WDDM_CONTEXTS", {"context", "friendlyName", "nodeOrdinal"}, [&](const Row& row) {
    contexts[row.integer(0)] = {std::string(row.text(1)), row.integer(2)};
  });
  for (const PacketTables& kind : packet_tables) {
    const auto scan = [&](const char* suffix, const auto& take) {
      tables.scan(std::string(kind.prefix) + suffix,
                  {"start", "start", "globalTid", "gpu", kind.queue_column, kind.number_column, "engineType"},
                  [&](const Row& row) {
                    if (const auto at = instant_in(row))
                      take(row, *at, std::array{row.integer(3), row.integer(4), row.integer(5)});
                  });
    };
    std::map<std::array<OptionalInt64, 3>, std::set<Nanoseconds>> stops;
    scan("STOP_EVENTS", [&](const Row&, const Span& at, const auto& key) { stops[key].insert(at.start); });
    scan("START_EVENTS", [&](const Row& row, const Span& at, const auto& key) {
      const auto end = stops[key].lower_bound(at.start);
      if (end == stops[key].end()) return;
      const auto& [name, node] = contexts[key[1]];
      const std::string& engine = engines.try_emplace(row.integer(6), row.text(6)).first->second;
      source_.sorter.add_row(QueuedPacket{{at.start, *end - at.start, source_.text(name), at.thread},
                                          source_.text(kind.type),
                                          source_.text(engine),
                                          key[0],
                                          key[1],
                                          node});
    });
  }
}

}  // namespace frametap::nsys
