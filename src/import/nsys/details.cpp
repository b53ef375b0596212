#include "import/nsys/details.h"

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

class ExportDetails final : public Details {
  using Row = Tables::Row;

 public:
  explicit ExportDetails(std::unique_ptr<Source> source)
      : source_(std::move(source)),
        tables_(source_->tables),
        names_(source_->sorter.dictionary.names().size()),
        threads_(source_->sorter.dictionary.threads().size()),
        devices_(source_->sorter.dictionary.device_count()) {}

  void calls(Category category, Visit<DetailedCall> visit) const override {
    std::map<OptionalInt64, OptionalInt32> priorities;
    tables_.scan("ThreadNames", {"globalTid", "priority"},
                 [&](const Row& row) { priorities[row.integer(0)] = narrow(row.integer(1)); });
    tables_.scan(category == Category::cuda ? cuda_calls : vulkan_calls,
                 {"start", "end", "globalTid", "nameId", "eventClass", "returnValue", "correlationId", "contextId"},
                 [&](const Row& row) {
                   if (is_bookkeeping(row.integer(4))) return;
                   if (const auto span = span_in(row, source_->name(row.integer(3), category)))
                     visit({*span, row.integer(5), row.integer(6), row.integer(7), narrow(row.integer(4)),
                            priorities[row.integer(2)]});
                 });
  }

  void cuda_work(Category category, Visit<CudaWork> visit) const override {
    if (category == Category::cuda_kernel) return visit_kernels(visit);
    for (const char* table : {copies, fills}) {
      const bool is_copy = table == copies;
      tables_.scan(table,
                   {"start", "end", "globalPid", "correlationId", "deviceId", "contextId", "greenContextId", "streamId",
                    "copyKind", "bytes", "virtualAddress", is_copy ? "srcKind" : "memKind", "dstKind"},
                   [&](const Row& row) {
                     std::optional<CudaWork> work =
                         work_in(row, is_copy ? source_->copy(row.integer(8)) : source_->fill());
                     if (!work) return;
                     if (const OptionalInt64 bytes = row.integer(9); bytes >= 0 && bytes < std::int64_t{1} << 48)
                       work->bytes = bytes;
                     work->address = row.integer(10);
                     work->source_kind = narrow(row.integer(11));
                     work->destination_kind = narrow(row.integer(12));
                     const std::int64_t kind = row.integer(8).value_or(0);
                     if (kind >= first_unified_copy && kind < first_unified_copy + 3)
                       work->migration = static_cast<CudaWork::Migration>(kind - first_unified_copy + 1);
                     visit(*work);
                   });
    }
  }

  void mpi_calls(Visit<MpiCall> visit) const override {
    std::map<std::int64_t, OptionalInt64> ranks;
    tables_.scan("MPI_RANKS", {"globalTid", "rank"},
                 [&](const Row& row) { ranks[pid_in(row.integer(0).value_or(0))] = row.integer(1); });
    for (const SpanTable& table : span_tables) {
      if (table.category != Category::mpi) continue;
      const bool is_collective = table.name == std::string_view(collectives);
      tables_.scan(table.name,
                   {"start", "end", "globalTid", "textId", "tag", "remoteRank", "rootRank", "size", "recvSize"},
                   [&](const Row& row) {
                     if (const auto span = span_in(row, source_->name(row.integer(3), Category::mpi, table.source)))
                       visit({*span, row.integer(4), ranks[pid_in(row.integer(2).value_or(0))], row.integer(5),
                              row.integer(6), is_collective ? std::nullopt : row.integer(7),
                              is_collective ? row.integer(7) : std::nullopt, row.integer(8)});
                   });
    }
  }

  bool cpu_faults(Visit<PageFaults> visit) const override {
    constexpr char table[] = "CUDA_UM_CPU_PAGE_FAULT_EVENTS";
    tables_.scan(
        table, {"start", "start", "globalPid", "address", "CpuInstruction", "originalFaultPc"}, [&](const Row& row) {
          const std::optional<Span> at = span_in(row, no_name);
          if (!at) return;
          const OptionalInt64 counter = row.integer(5);
          visit({at->start, at->thread, 1, row.integer(3),
                 tables_.find_text(row.integer(4))
                     .value_or(counter ? fmt::format("0x{:X}", static_cast<std::uint64_t>(*counter)) : "(no name)")});
        });
    return tables_.has_rows(table);
  }

  bool gpu_faults(Visit<PageFaults> visit) const override {
    constexpr char table[] = "CUDA_UM_GPU_PAGE_FAULT_EVENTS";
    tables_.scan(table, {"start", "start", "globalPid", "address", "numberOfPageFaults"}, [&](const Row& row) {
      if (const std::optional<Span> at = span_in(row, no_name))
        visit({at->start, at->thread, narrow(row.integer(4)).value_or(1), row.integer(3)});
    });
    return tables_.has_rows(table);
  }

  void queued_packets(Visit<QueuedPacket> visit) const override {
    std::map<OptionalInt64, std::string> engines;
    tables_.scan("ENUM_DXGK_ENGINE_TYPE", {"id", "label"},
                 [&](const Row& row) { engines[row.integer(0)] = row.text(1); });
    std::map<OptionalInt64, std::pair<std::string, OptionalInt64>> contexts;
    tables_.scan("TARGET_INFO_WDDM_CONTEXTS", {"context", "friendlyName", "nodeOrdinal"}, [&](const Row& row) {
      contexts[row.integer(0)] = {std::string(row.text(1)), row.integer(2)};
    });
    for (const PacketTables& kind : packet_tables) {
      const auto scan = [&](const char* suffix, const auto& take) {
        tables_.scan(std::string(kind.prefix) + suffix,
                     {"start", "start", "globalTid", "gpu", kind.queue_column, kind.number_column, "engineType"},
                     [&](const Row& row) {
                       if (const auto at = span_in(row, no_name))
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
        visit({at.start, *end, at.thread, {kind.type, name, engine, key[0], key[1], node}});
      });
    }
  }

  [[nodiscard]] std::string spelling(std::int64_t id) const override { return tables_.text(id); }
  [[nodiscard]] std::string memory_kind(std::int32_t kind) const override { return memory_kind_name(kind); }
  [[nodiscard]] std::string cuda_device(ThreadId thread, std::int32_t device) const override {
    return source_->cuda_device(source_->sorter.dictionary.threads()[thread].pid, device);
  }
  [[nodiscard]] bool changes_thread(const Span& range) const override {
    return source_->ranges_that_change_thread.contains({range.thread, range.start + source_->origin});
  }

 private:
  /// Nothing for a row that the capture does not have either.
  [[nodiscard]] std::optional<Span> span_in(const Row& row, NameId name) const {
    const std::optional<Span> times = source_->times_in(row);
    if (!times) return std::nullopt;
    const ThreadId thread = source_->thread(row.integer(2));
    if (index_of(thread) >= threads_ || (name != no_name && index_of(name) >= names_)) return std::nullopt;
    return Span{times->start - source_->origin, times->duration, name, thread};
  }

  [[nodiscard]] std::optional<CudaWork> work_in(const Row& row, NameId name) const {
    const std::optional<Span> span = span_in(row, name);
    if (!span) return std::nullopt;
    const DeviceId device = source_->cuda_device_id(span->thread, row.integer(4).value_or(0));
    if (index_of(device) > devices_) return std::nullopt;
    return CudaWork{.span = *span,
                    .device_id = device,
                    .correlation = row.integer(3),
                    .device = narrow(row.integer(4)),
                    .context = narrow(row.integer(5)),
                    .green_context = narrow(row.integer(6)),
                    .stream = narrow(row.integer(7))};
  }

  void visit_kernels(Visit<CudaWork> visit) const {
    tables_.scan(kernels,
                 {"start",
                  "end",
                  "globalPid",
                  "correlationId",
                  "deviceId",
                  "contextId",
                  "greenContextId",
                  "streamId",
                  source_->kernel_column,
                  "shortName",
                  "mangledName",
                  "gridX",
                  "gridY",
                  "gridZ",
                  "blockX",
                  "blockY",
                  "blockZ",
                  "registersPerThread",
                  "staticSharedMemory",
                  "dynamicSharedMemory"},
                 [&](const Row& row) {
                   std::optional<CudaWork> work = work_in(row, source_->name(row.integer(8), Category::cuda_kernel));
                   if (!work) return;
                   const auto at = [&row](int column) { return narrow(row.integer(column)); };
                   work->spellings = {row.integer(9), row.integer(10)};
                   work->grid = {at(11), at(12), at(13)};
                   work->block = {at(14), at(15), at(16)};
                   work->registers = at(17), work->static_memory = at(18), work->dynamic_memory = at(19);
                   visit(*work);
                 });
  }

  std::unique_ptr<Source> source_;
  const Tables& tables_;
  std::size_t names_;
  std::size_t threads_;
  std::size_t devices_;
};

}  // namespace

std::unique_ptr<Details> details_of(std::unique_ptr<Source> source) {
  return std::make_unique<ExportDetails>(std::move(source));
}

}  // namespace frametap::nsys
