#include "import/nsys/events.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "import/nsys/arguments.h"
#include "import/nsys/opengl_clock.h"
#include "import/nsys/samples.h"
#include "model/diagnostics.h"

namespace frametap::nsys {
namespace {

using Row = Tables::Row;

/// ENUM_NSYS_EVENT_TYPE. Each kind of NVTX event has a second code for those that were read from a text file.
namespace event_type {
constexpr std::int64_t mark = 34, thread_name = 39, push_pop = 59, start_end = 60, domain = 75;
constexpr std::int64_t mark_from_text = 65, push_pop_from_text = 70, start_end_from_text = 71;
constexpr std::int64_t debug_group = 62, gpu_debug_group = 63, debug_message = 52;
}  // namespace event_type

/// ENUM_SAMPLING_THREAD_STATE. A thread that leaves the CPU as "running" was preempted.
constexpr std::int64_t state_unknown = 0, state_running = 1;

class EventReader {
 public:
  EventReader(Source& source, bool skips_arguments, RunInfo& run)
      : source_(source),
        arguments_(source),
        skips_arguments_(skips_arguments),
        tables_(source.tables),
        sorter_(source.sorter),
        run_(run) {}

  void read() {
    find_opengl_lead();
    read_opengl_work();
    read_queue_work("VULKAN_WORKLOAD", gpu_ranges_of(Api::vulkan));
    read_queue_work("DX12_WORKLOAD", gpu_ranges_of(Api::dx12));
    for (const char* table : {kernels, copies, fills, graphs}) read_cuda_work(table);
    for (const SpanTable& table : span_tables) read_spans(table);
    for (const std::string& table : tables_.names_with("OPENMP_EVENT_KIND_"))
      read_spans({table.c_str(), {Api::openmp, table.ends_with("_WAIT") ? Role::call : Role::range}, "nameId"});
    for (const std::string& table : tables_.names_with("CUPTI_ACTIVITY_KIND_OPENACC_")) read_openacc(table);
    read_nvtx();
    read_debug_groups();
    for (const char* prefix : {"CUDA_UM_", "WDDM_"}) {
      for (const std::string& table : tables_.names_with(prefix)) read_.insert(table);
    }
    arguments_.read_page_faults();
    arguments_.read_queued_packets();
    // A capture of the whole system has every thread's switches and samples. Only traced processes keep theirs.
    const bool is_all_there_is = sorter_.dictionary.threads().empty();
    read_switches(is_all_there_is);
    read_samples(source_, is_all_there_is);
    read_.insert(composite_events);
    read_thread_names();
    tell_of_the_rest();
  }

 private:
  void find_opengl_lead() {
    opengl_lead_ = opengl_clock_lead(tables_);
    if (opengl_lead_ == Nanoseconds{}) return;
    sorter_.warn({diagnostics::opengl_clock_corrected, 1,
                  fmt::format("The export's OpenGL times run {} ns ahead of its OS calls and context switches, so "
                              "frametap moves them back. Durations are unchanged.",
                              group_digits(std::to_string(opengl_lead_.count())))});
  }

  template <class Visit>
  void scan(const std::string& table, const std::vector<const char*>& columns, Visit visit) {
    read_.insert(table);
    lead_ = table.starts_with("OPENGL_") || table.starts_with("KHR_") ? opengl_lead_ : Nanoseconds{};
    if (tables_.has(table, "start") || !tables_.has_rows(table)) return tables_.scan(table, columns, visit);
    untimed_tables_.push_back(printable(table));
  }

  /// From the start, the end and the global id that begin a row.
  std::optional<Span> span_in(const Row& row, bool may_be_open = false) {
    std::optional<Span> span = source_.times_in(row, lead_);
    if (span) {
      span->thread = source_.thread(row.integer(2));
    } else if (may_be_open && row.is_null(1)) {
      ++open_ranges_;
    } else {
      sorter_.leave_out();
    }
    return span;
  }

  [[nodiscard]] Ticket ticket_of(Api api, ThreadId thread, std::optional<std::int64_t> number) const {
    return ticket_for(sorter_.dictionary.threads()[thread].process, api, number);
  }

  void read_spans(const SpanTable& table) {
    const Api api = table.category.api;
    const bool launches = is_driver_call(table.category);
    const bool is_label = is_cpu_range(table.category) && api != Api::openmp;
    std::vector columns = {
        "start", "end", "globalTid", "eventClass", table.name_column, launches ? "correlationId" : ""};
    const bool has_arguments = !skips_arguments_ && ArgumentReader::add_call_columns(api, columns);
    scan(table.name, columns, [&](const Row& row) {
      const std::optional<std::int64_t> name = row.integer(4);
      // The call that ends a label has no text.
      if (is_bookkeeping(row.integer(3)) || (is_label && !name)) return;
      std::optional<Span> span = span_in(row, is_label || api == Api::openmp);
      if (!span) return;
      span->name = source_.name(name, table.category, table.source);
      if (!sorter_.add(*span)) return;
      if (launches) sorter_.add_launch(ticket_of(api, span->thread, row.integer(5)), *span);
      if (has_arguments && !is_label) arguments_.add_call(table, *span, row);
    });
  }

  void read_openacc(const std::string& table) {
    std::map<std::array<std::optional<std::int64_t>, 3>, NameId> names;
    scan(table, {"start", "end", "globalTid", "nameId", "srcFile", "lineNo"}, [&](const Row& row) {
      std::optional<Span> span = span_in(row);
      if (!span) return;
      const auto [entry, is_new] = names.try_emplace({row.integer(3), row.integer(4), row.integer(5)});
      if (is_new) {
        std::string text = tables_.text(row.integer(3));
        const std::optional<std::string> file = tables_.find_text(row.integer(4));
        if (file && text.find('@') == std::string::npos)
          text += fmt::format("@{}:{}", std::filesystem::path(*file).filename().string(), row.integer(5).value_or(0));
        entry->second = sorter_.dictionary.name(text, ranges_of(Api::openacc));
      }
      span->name = entry->second;
      sorter_.add(*span);
    });
  }

  void read_nvtx() {
    using namespace event_type;
    const auto text_in = [this](const Row& row, int column) {
      return row.is_null(column) ? tables_.find_text(row.integer(column + 1)).value_or("")
                                 : std::string(row.text(column));
    };
    std::map<std::pair<std::int64_t, std::int64_t>, std::string> domains;
    tables_.scan("NVTX_EVENTS", {"eventType", "globalTid", "domainId", "text", "textId"}, [&](const Row& row) {
      const std::int64_t type = row.integer(0).value_or(0);
      if (type != domain && type != thread_name) return;
      const std::int64_t global = row.integer(1).value_or(0);
      if (type == domain) domains[{pid_in(global), row.integer(2).value_or(0)}] = text_in(row, 3);
      if (type == thread_name) given_names_[global] = text_in(row, 3);
    });

    scan("NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "domainId", "text", "textId", "endGlobalTid"},
         [&](const Row& row) {
           const std::int64_t type = row.integer(3).value_or(0);
           const bool is_pushed = type == push_pop || type == push_pop_from_text;
           const bool is_mark = type == mark || type == mark_from_text;
           if (!is_pushed && !is_mark && type != start_end && type != start_end_from_text) return;
           std::optional<Span> span = is_mark ? instant_in(row) : span_in(row, true);
           if (!span) return;
           const Category category = is_mark     ? category::nvtx_mark
                                     : is_pushed ? category::nvtx_push_pop
                                                 : category::nvtx_start_end;
           const std::int64_t id = row.integer(4).value_or(0);
           // A domain that was made before the capture began may have no name.
           const char* in =
               domains
                   .try_emplace({sorter_.dictionary.threads()[span->thread].pid, id}, id != 0 ? std::to_string(id) : "")
                   .first->second.c_str();
           span->name =
               sorter_.dictionary.name(row.is_null(5) ? registered(row.integer(6)) : row.text(5), category, in);
           if (sorter_.add(*span) && !row.is_null(7) && row.integer(7) != row.integer(2))
             sorter_.add_row(RangeHandover{*span, source_.thread(row.integer(7))});
         });
  }

  std::string_view registered(std::optional<std::int64_t> id) {
    if (!id) return "";
    if (registered_.size() > 10'000) registered_.clear();
    const auto [entry, is_new] = registered_.try_emplace(*id);
    if (is_new) entry->second = tables_.text(id);
    return entry->second;
  }

  std::optional<Span> instant_in(const Row& row) {
    const std::optional<std::int64_t> time = row.integer(0);
    if (!time || *time < INT64_MIN + lead_.count()) return sorter_.leave_out(), std::nullopt;
    return Span{Nanoseconds(*time) - lead_, {}, no_name, source_.thread(row.integer(2))};
  }

  void add_range(Span span, NameId name, QueueId device) {
    span.name = name;
    sorter_.add({span, span.duration, device}, Ticket::none);
  }

  void read_debug_groups() {
    using namespace event_type;
    scan("KHR_DEBUG_EVENTS", {"start", "end", "globalTid", "eventClass", "textId"}, [&](const Row& row) {
      const std::int64_t type = row.integer(3).value_or(0);
      if (type == debug_message) {
        if (const auto at = instant_in(row)) sorter_.add_message(at->thread, at->start, registered(row.integer(4)));
      }
      if (type != debug_group && type != gpu_debug_group) return;
      std::optional<Span> span = span_in(row, true);
      if (!span) return;
      span->name =
          source_.name(row.integer(4), type == debug_group ? ranges_of(Api::opengl) : gpu_ranges_of(Api::opengl));
      type == debug_group ? void(sorter_.add(*span)) : add_range(*span, span->name, opengl_queue);
    });
  }

  /// A row covers the calls from one to another, and is not the work of either alone.
  void read_opengl_work() {
    std::map<std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>, NameId> names;
    scan("OPENGL_WORKLOAD", {"start", "end", "globalTid", "correlationId", "nameId", "endNameId", "gpu"},
         [&](const Row& row) {
           const std::optional<Span> span = span_in(row);
           if (!span) return;
           if (names.empty()) sorter_.dictionary.set_gpu_of_opengl(source_.gpu(row.integer(6).value_or(0)));
           const auto first = row.integer(4), last = row.integer(5);
           const auto [entry, is_new] = names.try_emplace({first, last});
           if (is_new)
             entry->second = sorter_.dictionary.name(
                 tables_.text(first) + (last && last != first ? " to " + tables_.text(last) : ""),
                 gpu_work_of(Api::opengl));
           sorter_.add({{span->start, span->duration, entry->second, span->thread}, span->duration, opengl_queue, true},
                       ticket_of(Api::opengl, span->thread, row.integer(3)));
         });
  }

  /// A row with a text is a label, and any other is work.
  void read_queue_work(const char* table, Category labels) {
    const bool is_vulkan = labels == gpu_ranges_of(Api::vulkan);
    std::map<std::int64_t, QueueId> devices;
    scan(table, {"start", "end", "globalTid", "correlationId", "nameId", "textId", "gpu"}, [&](const Row& row) {
      const std::optional<Span> span = span_in(row);
      if (!span) return;
      const auto [device, is_new] = devices.try_emplace(row.integer(6).value_or(0));
      if (is_new)
        device->second = sorter_.dictionary.queue(fmt::format("{} on GPU {}", info(labels.api).name, device->first),
                                                  source_.gpu(device->first));
      if (!row.is_null(5)) return add_range(*span, source_.name(row.integer(5), labels), device->second);
      const NameId name = is_vulkan ? source_.name(row.integer(4), gpu_work_of(Api::vulkan)) : no_name;
      sorter_.add({{span->start, span->duration, name, span->thread}, span->duration, device->second, is_vulkan},
                  is_vulkan ? ticket_of(Api::vulkan, span->thread, row.integer(3)) : Ticket::none);
    });
  }

  void read_cuda_work(std::string_view table) {
    std::uint64_t count = 0;
    const bool is_kernel = table == kernels, is_copy = table == copies, is_graph = table == graphs;
    std::vector columns = {"start",         "end",      "globalPid",
                           "correlationId", "deviceId", is_copy ? "copyKind" : source_.kernel_column};
    // The default reports need the sizes of copies and fills.
    const bool has_arguments = !is_graph && !(is_kernel && skips_arguments_);
    if (has_arguments) ArgumentReader::add_operation_columns(table, columns);
    scan(std::string(table), columns, [&](const Row& row) {
      std::optional<Span> span = span_in(row);
      if (!span) return;
      ++count;
      if (!is_graph)
        span->name = is_kernel ? source_.name(row.integer(5), category::cuda_kernel)
                     : is_copy ? source_.copy(row.integer(5))
                               : source_.fill();
      const Source::CudaDevice device = source_.cuda_device(span->thread, row.integer(4).value_or(0));
      const Ticket ticket = ticket_of(Api::cuda, span->thread, row.integer(3));
      sorter_.add({*span, span->duration, device.queue, !is_graph}, ticket);
      if (has_arguments) sorter_.add(arguments_.operation(table, *span, device, row), ticket);
    });
    if (is_graph && count > 0)
      sorter_.warn({diagnostics::cuda_graphs, count,
                    fmt::format("The kernels of {} are in no table, since each was traced whole. nsys lists them "
                                "with --cuda-graph-trace=node.",
                                counted(count, "launched graph"))});
  }

  void read_switches(bool is_all_there_is) {
    bool has_any = false, has_states = false;
    scan("SCHED_EVENTS", {"start", "isSchedIn", "globalTid", "threadState"}, [&](const Row& row) {
      const std::optional<std::int64_t> is_in = row.integer(1), global = row.integer(2);
      if (!is_in || !global || (!is_all_there_is && !sorter_.dictionary.has_process(pid_in(*global)))) return;
      const std::optional<Span> at = instant_in(row);
      if (!at) return;
      const std::int64_t state = row.integer(3).value_or(state_unknown);
      has_any = true;
      has_states = has_states || (*is_in == 0 && state != state_unknown);
      sorter_.add_switch(at->thread, at->start,
                         *is_in != 0              ? ThreadState::running
                         : state == state_running ? ThreadState::runnable
                                                  : ThreadState::blocked);
    });
    if (has_any) run_.state_source = "the export's context switches";
    run_.provenance.has_runnable = has_states || !has_any;
    run_.provenance.state_caveat =
        has_states ? "Runnable is the time after a preemption. Blocked includes the wait for a CPU after a wake-up."
                   : "Runnable is n/a, and counts as Blocked: the export does not say why a thread left the CPU.";
  }

  void read_thread_names() {
    Dictionary& dictionary = sorter_.dictionary;
    tables_.scan("PROCESSES", {"pid", "globalPid", "name"}, [&](const Row& row) {
      const std::int64_t pid = row.is_null(1) ? row.integer(0).value_or(0) : pid_in(row.integer(1).value_or(0));
      if (dictionary.has_process(pid)) dictionary.name_process(pid, row.text(2));
    });
    const auto name_thread = [&](std::int64_t global, const std::string& name) {
      dictionary.name_thread(pid_in(global), tid_in(global), name);
    };
    tables_.scan("ThreadNames", {"globalTid", "nameId"}, [&](const Row& row) {
      const std::int64_t global = row.integer(0).value_or(0);
      if (dictionary.has_process(pid_in(global))) name_thread(global, tables_.find_text(row.integer(1)).value_or(""));
    });
    for (const auto& [global, name] : given_names_) name_thread(global, name);
  }

  void tell_of_the_rest() {
    if (!untimed_tables_.empty())
      sorter_.warn({diagnostics::no_times_in_table, untimed_tables_.size(),
                    fmt::format("{} has no column of start times in {}, so those events are left out.", source_.path,
                                first_few(untimed_tables_))});
    if (open_ranges_ > 0)
      sorter_.warn({diagnostics::ranges_still_open, open_ranges_,
                    fmt::format("The reports leave out {} that had not ended when the capture did.",
                                counted(open_ranges_, "range"))});
    // These repeat calls, or are about the profiler itself.
    read_.insert({"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "CUPTI_ACTIVITY_KIND_CUDA_EVENT",
                  "CUPTI_ACTIVITY_KIND_OVERHEAD", "CUDA_GRAPH_EVENTS", "CUDA_GRAPH_NODE_EVENTS", "PROFILER_OVERHEAD"});
    std::vector<std::string> others = tables_.names_with("");
    std::erase_if(others, [this](const std::string& table) {
      return read_.contains(table) || table == "DIAGNOSTIC_EVENT" ||
             !(tables_.has(table, "start") || tables_.has(table, "timestamp")) || !tables_.has_rows(table);
    });
    if (!others.empty())
      sorter_.warn({diagnostics::tables_not_read, others.size(),
                    fmt::format("No report shows the events in {}. sqlite3 reads them.", first_few(others))});
  }

  Source& source_;
  ArgumentReader arguments_;
  bool skips_arguments_;
  const Tables& tables_;
  EventSorter& sorter_;
  RunInfo& run_;
  std::set<std::string> read_;
  std::vector<std::string> untimed_tables_;
  Nanoseconds opengl_lead_{};
  Nanoseconds lead_{};  ///< Of the table that is being read.
  std::uint64_t open_ranges_ = 0;
  std::map<std::int64_t, std::string> given_names_;
  std::unordered_map<std::int64_t, std::string> registered_;
};

}  // namespace

void read_events(Source& source, bool skips_arguments, RunInfo& run) {
  EventReader(source, skips_arguments, run).read();
}

}  // namespace frametap::nsys
