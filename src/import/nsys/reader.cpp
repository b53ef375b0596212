#include "import/nsys/reader.h"

#include "base/error.h"
#include "base/text.h"
#include "import/nsys/details.h"
#include "import/nsys/events.h"
#include "model/forwarding_reader.h"
#include "store/temporary.h"

namespace frametap::nsys {
namespace {

class ExportReader final : public ForwardingReader {
 public:
  ExportReader(std::unique_ptr<CaptureReader> events, std::unique_ptr<Details> details)
      : ForwardingReader(std::move(events)), details_(std::move(details)) {}

  [[nodiscard]] const Details* details() const override { return details_.get(); }

  /// Each of CUDA's kernels, copies and fills is a batch of its own. Storing it twice would slow the import.
  [[nodiscard]] ItemSource<GpuWork> gpu_work() const override {
    return [&names = capture().names, next = ForwardingReader::gpu_work()](std::vector<GpuWork>& items) {
      if (!next(items)) return false;
      for (std::size_t at = 0, count = items.size(); at < count; ++at) {
        if (items[at].is_batch()) continue;
        const Category category = names[items[at].name].category;
        if (category == Category::cuda_kernel || category == Category::cuda_memory) {
          GpuWork batch = items[at];
          batch.name = no_name;
          items.push_back(batch);
        }
      }
      return true;
    };
  }

 private:
  std::unique_ptr<Details> details_;
};

bool is_export(const Tables& tables) {
  const auto has = [&tables](const char* prefix) { return !tables.names_with(prefix).empty(); };
  return std::ranges::any_of(std::array{"StringIds", "TARGET_INFO_", "CUPTI_ACTIVITY_", "NVTX_EVENTS",
                                        "META_DATA_EXPORT", "EXPORT_META_DATA"},
                             has) ||
         std::ranges::any_of(span_tables, has, &SpanTable::name);
}

/// The tables that hold the command line, the environment and the app's output are never read.
RunInfo describe_run(const Source& source) {
  RunInfo run{.facts = {{fact::imported, nsys_tool}, {fact::version, nsys_tool}}};
  for (const char* table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
    source.tables.scan(table, {"name", "value"}, [&](const Tables::Row& row) {
      if (row.text(0) == "EXPORT_PRODUCT_VERSION")
        run.facts[fact::version] = fmt::format("{} {}", nsys_tool, row.text(1).substr(0, 40));
    });
  }
  source.tables.scan("TARGET_INFO_SESSION_START_TIME", {"utcTime"}, [&](const Tables::Row& row) {
    if (!row.is_null(0)) run.facts[fact::started] = fmt::format("{}Z", row.text(0).substr(0, 40));
  });
  if (const std::vector<std::string> gpus = source.gpus(); !gpus.empty()) run.facts[fact::device] = join(gpus, "; ");
  return run;
}

}  // namespace

std::unique_ptr<CaptureReader> open(const std::string& path) {
  auto source = std::make_unique<Source>(path);
  if (!is_export(source->tables))
    fail("{} is a SQLite database, but has none of the tables that Nsight Systems exports.", path);
  RunInfo run = describe_run(*source);
  read_events(*source, run);
  std::unique_ptr<CaptureReader> events = store::import(
      path, [&](CaptureSink& sink) { source->origin = source->sorter.finish(run, EventSorter::Origin::kept, sink); });
  return std::make_unique<ExportReader>(std::move(events), details_of(std::move(source)));
}

}  // namespace frametap::nsys
