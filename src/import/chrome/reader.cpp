#include "import/chrome/reader.h"

#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "import/chrome/pairs.h"
#include "import/chrome/parser.h"
#include "model/diagnostics.h"
#include "store/temporary.h"

namespace frametap::chrome {
namespace {

/// What frametap exports has its own category first.
constexpr std::string_view our_mark = ",frametap";
constexpr std::string_view pytorch_step = "ProfilerStep#";

/// Whether it is JSON with a key that only a trace has. PyTorch's first describes every device and every rank.
bool is_trace(Input input, const std::string& path) {
  constexpr std::size_t farthest_key = 64 << 20;
  std::string window;
  for (std::size_t seen = 0; seen < farthest_key;) {
    const std::string_view part = input.read();
    if (part.empty() && input.is_broken())
      fail("{} is cut short before anything that can be read. Copy it again.", path);
    if (part.empty() || (seen == 0 && !trim(part).starts_with('[') && !trim(part).starts_with('{'))) return false;
    seen += part.size();
    window.erase(0, window.size() - std::min<std::size_t>(window.size(), 32));
    for (const char c : part) {
      if (c != ' ') window += c;
    }
    if (window.find("\"traceEvents\":[") != std::string::npos || window.find("\"ph\":\"") != std::string::npos)
      return true;
  }
  return false;
}

class Decoder {
 public:
  explicit Decoder(const std::string& path) : sorter(path) { sorter.expect_early_launches(); }

  void add(const Event& event) {
    const char phase = event.phase.size() == 1 ? event.phase.front() : '?';
    if (phase == 'M') return add_metadata(event);
    if (std::string_view("XBEbeSFiIRnC").find(phase) == std::string_view::npos)
      return void(++not_read_[kind_of(phase)]);
    const std::optional<std::int64_t> parsed = parse_microseconds(event.time);
    if (!parsed) return sorter.leave_out();
    const Nanoseconds time(*parsed);
    const Category category = category_of(event);
    if (category == category::other) return void(++not_read_["frames, states and batches of an export"]);
    if (event.category == "Trace" && event.name.starts_with("PyTorch Profiler"))
      return void(++not_read_["spans of PyTorch's whole recording"]);
    if (phase == 'X') return add_complete(event, time, category);
    if (phase == 'C') return add_counters(event, time, category);
    const ThreadId thread = thread_of(event);
    if (phase == 'B' || phase == 'E') {
      pairs_.add(thread, time, phase == 'B' ? name_of(event, category) : no_name, event.name, std::nullopt);
    } else if (phase == 'b' || phase == 'e' || phase == 'S' || phase == 'F') {
      // The older kind has a task for each name.
      const std::string task = join({event.has_global_id ? "" : event.pid, event.category, event.id,
                                     phase == 'S' || phase == 'F' ? event.name : ""},
                                    "\n");
      pairs_.add(thread, time, phase == 'b' || phase == 'S' ? name_of(event, category) : no_name, event.name,
                 std::hash<std::string>()(task));
    } else if (category == category::nvtx_mark) {
      sorter.add(Span{time, {}, name_of(event, category), thread});
    } else {
      sorter.add_message(thread, time, event.name);
    }
  }

  void finish() {
    std::move(pairs_).give_to(sorter);
    std::vector<std::string> kinds;
    std::uint64_t all = 0;
    for (const auto& [kind, count] : not_read_)
      kinds.push_back(fmt::format("{} ({})", kind, group_digits(std::to_string(count)))), all += count;
    if (all > 0)
      sorter.warn(
          {diagnostics::events_not_read, all, fmt::format("No report shows the trace's {}.", join(kinds, ", "))});
  }

  EventSorter sorter;
  bool is_ours = false;

 private:
  static std::string_view kind_of(char phase) {
    if (phase == 's' || phase == 't' || phase == 'f') return "flow arrows";
    if (phase == 'N' || phase == 'O' || phase == 'D') return "objects";
    return phase == 'P' ? "stack samples" : "events of other kinds";
  }

  Category category_of(const Event& event) {
    if (!event.category.ends_with(our_mark)) return category::zone;
    is_ours = true;
    const std::string_view name = std::string_view(event.category).substr(0, event.category.size() - our_mark.size());
    return name == "message" ? category::zone : category_named(name);
  }

  /// PyTorch names some of its rows in place of numbering them. The second is true for those.
  std::pair<std::int64_t, bool> number_of(const std::string& id) {
    const std::optional<std::int64_t> number = parse_integer(id.ends_with(".0") ? id.substr(0, id.size() - 2) : id);
    if (id.empty() || (number >= 0 && number < std::int64_t{1} << 60)) return {number.value_or(0), false};
    return {made_up_.try_emplace(id.substr(0, 1000), first_made_up_id + std::ssize(made_up_)).first->second, true};
  }

  std::pair<std::int64_t, std::int64_t> ids_of(const Event& event) {
    const auto [pid, has_process_name] = number_of(event.pid);
    const auto [tid, has_thread_name] = number_of(event.tid);
    if (has_process_name && named_.emplace(pid, -1).second) sorter.dictionary.name_process(pid, event.pid);
    if (has_thread_name && named_.emplace(pid, tid).second) sorter.dictionary.name_thread(pid, tid, event.tid);
    return {pid, tid};
  }

  ThreadId thread_of(const Event& event) {
    if (!latest_thread_ || event.pid != latest_pid_ || event.tid != latest_tid_) {
      const auto [pid, tid] = ids_of(event);
      latest_thread_ = sorter.dictionary.thread(pid, tid);
      latest_pid_ = event.pid, latest_tid_ = event.tid;
    }
    return latest_thread_.value_or(ThreadId{});
  }

  NameId name_of(const Event& event, Category category) {
    // PyTorch's own table has all steps in one row, under this name.
    const std::string_view text = event.name.starts_with(pytorch_step) ? "ProfilerStep*" : std::string_view(event.name);
    const std::size_t colon = is_nvtx(category) ? text.find(':') : std::string_view::npos;
    if (colon == std::string_view::npos) return sorter.dictionary.name(text, category);
    return sorter.dictionary.name(text.substr(colon + 1), category, text.substr(0, colon));
  }

  void add_metadata(const Event& event) {
    if (event.name != "process_name" && event.name != "thread_name") return;
    const auto [pid, tid] = ids_of(event);
    event.name == "thread_name" ? sorter.dictionary.name_thread(pid, tid, event.argument("name"))
                                : sorter.dictionary.name_process(pid, event.argument("name"));
  }

  /// PyTorch has each GPU as a process of its own, so the numbers hold for the whole trace.
  static Ticket ticket_of(const Event& event) {
    return ticket_for({}, Api::cuda, parse_integer(event.argument("correlation")));
  }

  void add_complete(const Event& event, Nanoseconds time, Category category) {
    const std::optional<std::int64_t> duration = parse_microseconds(event.duration);
    // Chrome writes so a zone that is still running at the end.
    if (!duration) return event.duration.empty() ? pairs_.add_unpaired() : sorter.leave_out();
    Span span{time, Nanoseconds(*duration), no_name, thread_of(event)};
    // PyTorch's categories, as it has spelt them since 2021.
    const std::string& kind = event.category;
    const bool is_gpu_work =
        kind == "kernel" || kind == "gpu_memcpy" || kind == "gpu_memset" ||
        ((kind == "Kernel" || kind == "Memcpy" || kind == "Memset") && ticket_of(event) != Ticket::none);
    if (is_gpu_work || kind == "gpu_user_annotation") category = category::zone_gpu;
    span.name = name_of(event, category);
    if (is_on_gpu(category)) return add_gpu_work(event, span, is_gpu_work);
    if (!sorter.add(span)) return;
    if (kind == "cuda_runtime" || kind == "cuda_driver" || kind == "Runtime") {
      sorter.add_launch(ticket_of(event), span);
    } else if (event.name.starts_with(pytorch_step)) {
      const std::int64_t step = parse_integer(event.name.substr(pytorch_step.size())).value_or(1);
      sorter.add_frame("ProfilerStep", std::clamp<std::int64_t>(step, 1, INT32_MAX), span);
    }
  }

  void add_gpu_work(const Event& event, const Span& span, bool counts_for_frames) {
    Dictionary& dictionary = sorter.dictionary;
    const auto [devices, is_new] = devices_.try_emplace({span.thread, counts_for_frames});
    // Kernels nest within a stream, and a frame's GPU time is that of all streams together.
    if (is_new)
      devices->second = {dictionary.queue(fmt::format("GPU {} stream {}", event.pid, event.tid)),
                         counts_for_frames ? dictionary.queue("GPU " + event.pid) : opengl_queue};
    const Nanoseconds busy = std::clamp(Nanoseconds(parse_integer(event.argument("busy_ns")).value_or(INT64_MAX)), {},
                                        std::max(span.duration, {}));
    sorter.add({span, busy, devices->second.first}, ticket_of(event));
    if (counts_for_frames && sorter.fits(span.start, span.duration))
      sorter.add({{span.start, span.duration, no_name, span.thread}, busy, devices->second.second}, ticket_of(event));
  }

  void add_counters(const Event& event, Nanoseconds time, Category category) {
    for (std::size_t at = 0; at < event.argument_count; ++at) {
      const auto& [key, text] = event.arguments[at];
      double value = 0;
      const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
      if (error != std::errc() || rest != text.data() + text.size() || !std::isfinite(value)) {
        ++not_read_["counters that are no numbers"];
        continue;
      }
      std::string name = event.id.empty() ? event.name : event.name + " " + event.id;
      if (key != event.name && (key != "value" || event.argument_count > 1)) name += " " + key;
      sorter.add(CounterSample{thread_of(event),
                               sorter.dictionary.name(name, category == category::zone ? category::counter : category),
                               time, value});
    }
  }

  Pairs pairs_;
  std::map<std::string_view, std::uint64_t> not_read_;
  std::map<std::string, std::int64_t> made_up_;
  std::set<std::pair<std::int64_t, std::int64_t>> named_;
  std::optional<ThreadId> latest_thread_;
  std::string latest_pid_, latest_tid_;
  std::map<std::pair<ThreadId, bool>, std::pair<QueueId, QueueId>> devices_;
};

Provenance chrome_provenance() {
  Provenance provenance{"Chrome's trace format"};
  for (const Api api : {Api::opengl, Api::vulkan, Api::os, Api::nvtx, Api::cuda}) {
    for (const ApiInfo::Spelling& each : info(api).roles) {
      provenance.why_missing[std::string(each.category)] =
          api == Api::cuda ? "this report is for the exports of Nsight Systems. A trace's calls are in zone_sum, and "
                             "its kernels in zone_gpu_sum."
                           : "the trace has none. Its events are in zone_sum and zone_gpu_sum.";
    }
  }
  return provenance;
}

}  // namespace

std::unique_ptr<CaptureReader> open(const Descriptor& file, const std::string& path) {
  if (!is_trace(Input(file, path), path)) return nullptr;
  Input input(file, path);
  input.refuses_zeros = true;
  Decoder decoder(path);
  const Ending ending = parse_events(input, path, [&decoder](const Event& event) { decoder.add(event); });
  decoder.finish();
  if (ending == Ending::cut)
    decoder.sorter.warn({diagnostics::file_cut_short, 1,
                         fmt::format("{} is cut short; the reports cover the events before that.", path)});
  if (ending == Ending::unclosed)
    decoder.sorter.warn(
        {diagnostics::no_closing_bracket, 1,
         fmt::format("{} has no closing bracket. The format allows that, but it may be cut short.", path)});
  return store::import(path, [&](CaptureSink& sink) {
    decoder.sorter.finish({.provenance = chrome_provenance()},
                          decoder.is_ours ? EventSorter::Origin::kept : EventSorter::Origin::first_event, sink);
  });
}

}  // namespace frametap::chrome
