#include "import/nsys/reader.h"

#include "base/error.h"
#include "base/text.h"
#include "import/nsys/events.h"
#include "store/temporary.h"

namespace frametap::nsys {
namespace {

constexpr char tool[] = "Nsight Systems";

Provenance nsys_provenance() {
  Provenance provenance{.tool = tool, .records_calls = true};
  const auto recorded_with = [&](std::string_view topic, const std::string& flag) {
    provenance.why_missing[std::string(topic)] = fmt::format("the export has none. nsys records them with {}.", flag);
  };
  for (const ApiInfo& each : apis) {
    if (each.api == Api::frametap || each.api == Api::zones) continue;
    for (const auto& [role, category, plural] : each.roles) {
      const bool is_label =
          (each.api == Api::opengl || each.api == Api::vulkan) && role != Role::call && role != Role::gpu_work;
      recorded_with(category, fmt::format("--trace={}{}", each.trace_value, is_label ? "-annotations" : ""));
    }
  }
  recorded_with("syscall", "--syscall=process-tree");
  recorded_with(topic::migrations, "--trace=cuda");
  recorded_with(topic::page_faults, "--cuda-um-cpu-page-faults=true");
  recorded_with(topic::queued_packets, "--trace=wddm");
  provenance.why_missing[topic::gpu_work] = "the export has no GPU workloads.";
  provenance.why_missing[topic::thread_states] =
      "the export has no context switches for it. nsys records them with --cpuctxsw=process-tree.";
  return provenance;
}

bool is_export(const Tables& tables) {
  const auto has = [&tables](const char* prefix) { return !tables.names_with(prefix).empty(); };
  return std::ranges::any_of(std::array{"StringIds", "TARGET_INFO_", "CUPTI_ACTIVITY_", "NVTX_EVENTS",
                                        "META_DATA_EXPORT", "EXPORT_META_DATA"},
                             has) ||
         std::ranges::any_of(span_tables, has, &SpanTable::name);
}

/// The tables that hold the command line, the environment and the app's output are never read.
RunInfo describe_run(const Source& source) {
  RunInfo run{.provenance = nsys_provenance(), .version = tool};
  for (const char* table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
    source.tables.scan(table, {"name", "value"}, [&](const Tables::Row& row) {
      if (row.text(0) == "EXPORT_PRODUCT_VERSION") run.version = fmt::format("{} {}", tool, row.text(1).substr(0, 40));
    });
  }
  source.tables.scan("TARGET_INFO_SESSION_START_TIME", {"utcTime"}, [&](const Tables::Row& row) {
    if (!row.is_null(0)) run.started = fmt::format("{}Z", row.text(0).substr(0, 40));
  });
  if (const std::vector<std::string> gpus = source.gpus(); !gpus.empty()) run.device = join(gpus, "; ");
  return run;
}

}  // namespace

std::unique_ptr<CaptureReader> open(const std::string& path, bool skips_arguments) {
  Source source(path);
  if (!is_export(source.tables))
    fail("{} is a SQLite database, but has none of the tables that Nsight Systems exports.", path);
  RunInfo run = describe_run(source);
  read_events(source, skips_arguments, run);
  return store::import(path, [&](CaptureSink& sink) {
    source.sorter.finish(run, EventSorter::Origin::kept, sink);
    source.stacks.give(sink);
  });
}

}  // namespace frametap::nsys
