#include "import/tracy/file_reader.h"

#include <set>

#include <cmath>
#include <queue>

#include "base/error.h"
#include "base/text.h"
#include "import/tracy/file_layout.h"
#include "import/tracy/file_samples.h"
#include "import/tracy/file_tables.h"
#include "model/diagnostics.h"
#include "store/temporary.h"

namespace frametap::tracy {
namespace {

std::string version_text(std::uint32_t version) {
  return fmt::format("{}.{}.{}", version >> 16, version >> 8 & 255, version & 255);
}

class FileReader {
 public:
  FileReader(Input& in, const std::string& path, Reading reading, CaptureSink& sink)
      : in_(in), path_(path), reading_(reading), sink_(sink), tables_(in, sink), samples_(in, tables_) {}

  /// Up to where there is something to report.
  void read_start() {
    read_header();
    skip_topology(layout_.topology_levels);
    // The crash.
    in_.skip(28);
    read_frames();
    skip_sections();
    tables_.read();
    main_thread_ = tables_.main_thread(pid_);
    if (reading_ == Reading::everything) add_frames();
  }

  void read_rest() {
    skip_locks();
    read_messages();
    read_zone_texts();
    read_threads();
    if (reading_ != Reading::everything) return;
    read_gpu_contexts();
    read_plots();
    read_pools();
    samples_.read_stacks();
    // Frame images, context switches, symbols and source files follow.
  }

  void finish() {
    write_batch();
    for (const auto& [address, message] : messages_) sink_.add(message);
    samples_.give(sampling_period_, sink_);
    if (open_zones_ > 0) sink_.warn(open_zones(open_zones_));
  }

 private:
  struct StoredSet {
    std::uint64_t name;
    bool is_continuous;
    std::vector<std::pair<std::int64_t, std::int64_t>> times;
  };

  std::int64_t read_time(std::int64_t& reference) { return reference = plus(reference, in_.read<std::int64_t>()); }

  void read_header() {
    const std::uint8_t* start = in_.take(8);
    if (std::memcmp(start, "tracy", 5) != 0) throw Damaged{};
    const std::uint32_t version = version_of(start[5], start[6], start[7]);
    if (version < oldest_file || version > newest_file) {
      fail("{} was written by Tracy {}, and frametap reads the files of {} to {}.{}", path_, version_text(version),
           version_text(oldest_file), version_text(newest_file),
           version < oldest_file ? " Tracy's own `update` tool can bring it up to date." : "");
    }
    layout_ = layout_of(version);
    in_.skip(layout_.queue_delay + 16);
    const auto last_time = std::clamp<std::int64_t>(in_.read<std::int64_t>(), 0, latest_time);
    frames_before_ = in_.read<std::int64_t>() & latest_time;
    pid_ = in_.read<std::uint64_t>() & latest_time;
    sampling_period_ = Nanoseconds(in_.read<std::int64_t>());
    in_.skip(1 + 4 + 12);
    is_on_demand_ = layout_.on_demand_flag != 0 ? in_.read<std::uint8_t>() != 0 : frames_before_ != 0;
    in_.skip_list(1);
    RunInfo run{.command = {in_.text(in_.count()).substr(0, longest_name)}, .traced = {"tracy"}};
    in_.skip(16);
    run.system = join(split(trim(in_.text(in_.count())), '\n'), ", ");
    run.version = "Tracy " + version_text(version);
    run.provenance.tool = "Tracy";
    sink_.describe(run, static_cast<std::int64_t>(pid_), Nanoseconds(last_time));
  }

  void skip_topology(int levels) {
    if (levels == 0) return in_.skip_list(4);
    for (std::uint64_t left = in_.count(); left > 0; --left) in_.skip(4), skip_topology(levels - 1);
  }

  void read_frames() {
    for (std::uint64_t sets = in_.count(); sets > 0; --sets) {
      StoredSet set{in_.read<std::uint64_t>(), in_.read<std::uint8_t>() != 0};
      std::int64_t time = 0;
      for (std::uint64_t left = in_.count(); left > 0; --left, in_.take(4)) {
        const std::int64_t start = read_time(time);
        const std::int64_t end = set.is_continuous ? start : read_time(time);
        const bool is_later = set.times.size() < 3 || end > set.times.back().second;
        if (reading_ == Reading::everything && is_later && is_time(start) && is_time(end) && end >= start)
          set.times.emplace_back(start, end);
      }
      if (sets_.size() < most_frame_sets) sets_.push_back(std::move(set));
    }
  }

  void add_frames() {
    std::set<std::string> markers;
    for (const StoredSet& stored : std::exchange(sets_, {})) {
      const bool is_main = stored.name == 0;
      const std::string name = stored.name >> 63 != 0
                                   ? fmt::format("Vsync {}", stored.name & UINT32_MAX)
                                   : std::string(tables_.at_address(stored.name).substr(0, longest_name));
      FrameSet set{is_main        ? tracy_frame_mark
                   : name.empty() ? "(no name)"
                                  : name,
                   !stored.is_continuous, is_main ? frames_before_ + 1 : 1};
      // Tracy tells sets apart by the address of their name.
      for (int number = 2; !markers.insert(set.marker).second; ++number)
        set.marker = fmt::format("{} #{}", name, number);
      // Tracy adds one at time 0, one when it has started, and one when an on-demand client is connected to.
      for (std::size_t i = is_main ? is_on_demand_ ? 3 : 2 : 0; i < stored.times.size(); ++i)
        sink_.add_frame(set, {main_thread_, Nanoseconds(stored.times[i].first), Nanoseconds(stored.times[i].second)});
    }
  }

  void skip_sections() {
    constexpr std::size_t section_bytes = 15;
    if (layout_.section_lists == 1) in_.skip_list(section_bytes);
    if (layout_.section_lists != 2) return;
    for (std::uint64_t left = in_.count(); left > 0; --left) in_.skip(2), in_.skip_list(section_bytes);
    in_.skip_list(5);
  }

  void skip_locks() {
    for (std::uint64_t left = in_.count(); left > 0; --left) in_.skip(27), in_.skip_list(8), in_.skip_list(12);
  }

  void read_messages() {
    constexpr std::size_t colour_and_stack = 7;
    if (reading_ != Reading::everything) return in_.skip_list(25 + colour_and_stack + layout_.message_metadata);
    std::int64_t time = 0;
    for (std::uint64_t left = in_.count(); left > 0; --left) {
      const auto address = in_.read<std::uint64_t>();
      const Nanoseconds at(std::clamp<std::int64_t>(read_time(time), 0, latest_time));
      messages_[address] = {main_thread_, no_name, at, std::string(tables_.read_reference().value_or(""))};
      in_.skip(colour_and_stack + layout_.message_metadata);
    }
  }

  void read_zone_texts() {
    if (reading_ != Reading::everything) return in_.skip_list(12);
    for (std::uint64_t left = in_.count(); left > 0; --left) {
      if (zone_texts_.size() > INT32_MAX) throw Damaged{};
      zone_texts_.push_back(load<std::uint32_t>(in_.take(12) + 3) & 0xFFFFFF);
    }
  }

  void write_batch() {
    batch_.resize(std::exchange(rows_, 0));
    if (batch_.size() > 0) sink_.add_spans(batch_);
    batch_.resize(CaptureSink::most_spans);
  }

  void read_threads() {
    in_.skip(16);
    for (std::uint64_t left = in_.count(); left > 0; --left) {
      write_batch();
      batch_.thread = tables_.thread(in_.read<std::uint64_t>());
      in_.skip(17 + layout_.group_hint);
      read_zones();
      for (std::uint64_t messages = in_.count(); messages > 0; --messages) {
        if (const auto message = messages_.find(in_.read<std::uint64_t>()); message != messages_.end())
          message->second.thread = batch_.thread;
      }
      reading_ == Reading::everything ? samples_.read_lists(batch_.thread) : samples_.skip_lists();
    }
  }

  /// Each zone is its start, its children, and then its end. This is the loop that most of a large file goes through.
  void read_zones() {
    struct Open {
      std::int64_t start;
      std::int64_t in_children;
      NameId name;
      std::uint32_t extra;
      std::uint32_t children_left;
    };
    std::vector<Open> outer;
    Open zone{.children_left = in_.read<std::uint32_t>()};
    for (std::int64_t time = 0; zone.children_left > 0 || !outer.empty();) {
      if (zone.children_left > 0) {
        const std::uint8_t* head = in_.take(18);
        --zone.children_left;
        if (outer.size() == deepest) throw Damaged{};
        outer.push_back(zone);
        time = plus(time, load<std::int64_t>(head + 2));
        zone = {time, 0, tables_.zone(load<std::int16_t>(head)), load<std::uint32_t>(head + 10),
                load<std::uint32_t>(head + 14)};
        if (zone.children_left > 0) continue;
      }
      const std::int64_t end = read_time(time);
      if (zone.start > latest_time || end > latest_time) throw Damaged{};
      const std::int64_t duration = zone.start >= 0 && end > zone.start ? end - zone.start : 0;
      open_zones_ += end < 0 ? 1 : 0;
      if (duration > 0 || (reading_ == Reading::everything && zone.start >= 0 && end >= 0)) {
        const std::int64_t counted =
            reading_ == Reading::self_times ? std::max<std::int64_t>(duration - zone.in_children, 0) : duration;
        batch_.set(rows_++, zone.name, Nanoseconds(zone.start), Nanoseconds(counted));
        if (rows_ == CaptureSink::most_spans) write_batch();
        if (zone.extra < zone_texts_.size() && zone_texts_[zone.extra] != 0)
          sink_.add(Message{batch_.thread, zone.name, Nanoseconds(zone.start),
                            std::string(tables_.at_index(zone_texts_[zone.extra] - 1))});
      }
      zone = outer.back();
      outer.pop_back();
      zone.in_children = std::min(zone.in_children + duration, latest_time);
    }
  }

  void read_gpu_contexts() {
    in_.skip(16);
    const std::uint64_t contexts = in_.count();
    if (contexts > UINT16_MAX) throw Damaged{};
    for (std::uint64_t number = 1; number <= contexts; ++number) {
      const auto owner = in_.read<std::uint64_t>();
      in_.skip(1 + 8 + 4 + 1);
      const std::string name(tables_.read_index().substr(0, 256));
      const QueueId device = sink_.add_queue();
      sink_.describe_queue(device, {name.empty() ? fmt::format("Tracy context {}", number) : name});
      in_.skip(8);
      if (layout_.gpu_query_id != 0) in_.skip_list(11);
      for (std::uint64_t left = in_.count(); left > 0; --left)
        in_.skip(8), read_gpu_zones(device, owner != 0 ? tables_.thread(owner) : main_thread_);
      for (std::uint64_t left = layout_.gpu_query_id != 0 ? in_.count() : 0; left > 0; --left)
        in_.skip(2), in_.skip_list(16);
    }
  }

  void read_gpu_zones(QueueId device, ThreadId owner) {
    struct Open {
      GpuWork work;
      std::uint64_t children_left;
    };
    std::vector<Open> path{{{}, in_.count()}};
    std::int64_t on_cpu = 0;
    std::int64_t on_gpu = 0;
    while (path.back().children_left > 0 || path.size() > 1) {
      if (path.back().children_left > 0) {
        --path.back().children_left;
        GpuWork work{
            .issued = Nanoseconds(read_time(on_cpu)), .start = Nanoseconds(read_time(on_gpu)), .queue = device};
        const std::uint8_t* head = in_.take(7);
        work.thread = tables_.numbered_thread(load<std::uint16_t>(head + 5), owner);
        work.name = tables_.gpu_zone(load<std::int16_t>(head));
        if (path.size() == deepest) throw Damaged{};
        path.push_back({work, in_.count()});
        continue;
      }
      GpuWork work = path.back().work;
      path.pop_back();
      read_time(on_cpu);
      work.end = Nanoseconds(read_time(on_gpu));
      in_.skip(layout_.gpu_query_id);
      if (is_time(work.issued.count()) && is_time(work.start.count()) && is_time(work.end.count()) &&
          work.end >= work.start) {
        if (tables_.is_of_kit()) backdate_for_kit(work);
        add_gpu_zone(sink_, work, path.size() == 1);
      } else {
        ++open_zones_;
      }
    }
  }

  void read_plots() {
    constexpr std::uint8_t of_cpu_usage = 2;
    const std::uint64_t plots = in_.count();
    if (plots > 1 << 20) throw Damaged{};
    for (std::uint64_t plot = 0; plot < plots; ++plot) {
      const std::uint8_t* head = in_.take(40);
      const NameId name = sink_.define(
          plot_name(head[0] == of_cpu_usage ? cpu_usage : tables_.at_address(load<std::uint64_t>(head + 8))));
      std::int64_t time = 0;
      for (std::uint64_t left = in_.count(); left > 0; --left) {
        read_time(time);
        if (const auto value = in_.read<double>(); is_time(time) && std::isfinite(value))
          sink_.add(CounterSample{main_thread_, name, Nanoseconds(time), value});
      }
    }
  }

  void read_pools() {
    const std::uint64_t pools = in_.count();
    if (pools > 1 << 20) throw Damaged{};
    in_.skip(8);
    for (std::uint64_t pool = 0; pool < pools; ++pool) {
      const auto address = in_.read<std::uint64_t>();
      const std::uint64_t allocations = in_.count();
      in_.skip(16);
      if (allocations > 0)
        read_allocations(allocations,
                         sink_.define(pool_name(address != 0 ? tables_.at_address(address) : default_pool)));
      in_.skip(32);
    }
  }

  /// They come in order, each with the time at which it was freed.
  void read_allocations(std::uint64_t count, NameId name) {
    using Free = std::pair<std::int64_t, std::int64_t>;
    std::priority_queue<Free, std::vector<Free>, std::greater<>> frees;
    CounterSample level{main_thread_, name, {}, 0, 0};
    const auto change = [&](std::int64_t time, std::int64_t bytes, std::int64_t objects) {
      level = {level.thread, name, std::max(level.time, Nanoseconds(time)), level.value + static_cast<double>(bytes),
               level.objects.value_or(0) + objects};
      sink_.add(level);
    };
    const auto free_until = [&](std::int64_t time) {
      for (; !frees.empty() && frees.top().first <= time; frees.pop())
        change(frees.top().first, -frees.top().second, -1);
    };
    for (std::int64_t time = 0; count > 0; --count) {
      const std::uint8_t* event = in_.take(42);
      const std::int64_t bytes = load<std::int64_t>(event + 8) & latest_time;
      const auto lifetime = load<std::int64_t>(event + 30);
      time = plus(time, load<std::int64_t>(event + 22));
      if (time > latest_time || lifetime > latest_time) throw Damaged{};
      free_until(time);
      change(time, bytes, 1);
      if (lifetime >= 0) frees.emplace(time + lifetime, bytes);
    }
    free_until(INT64_MAX);
  }

  Input& in_;
  const std::string& path_;
  Reading reading_;
  CaptureSink& sink_;
  FileTables tables_;
  FileSamples samples_;
  FileLayout layout_{};
  Nanoseconds sampling_period_{};
  std::uint64_t pid_ = 0;
  std::int64_t frames_before_ = 0;
  bool is_on_demand_ = false;
  ThreadId main_thread_{};
  std::vector<StoredSet> sets_;
  std::unordered_map<std::uint64_t, Message> messages_;
  std::vector<std::uint32_t> zone_texts_;  ///< Each is a string's index plus 1.
  SpanBatch batch_;
  std::size_t rows_ = 0;
  std::uint64_t open_zones_ = 0;
};

}  // namespace

void read_file(Descriptor file, const std::string& path, Reading reading, CaptureSink& sink) {
  std::optional<Input> in;
  std::optional<FileReader> reader;
  bool has_started = false;
  std::string problem;
  try {
    reader.emplace(in.emplace(std::move(file)), path, reading, sink).read_start();
    has_started = true;
    reader->read_rest();
    if (!in->has_whole_blocks()) throw Cut{};
  } catch (const Cut&) {
    problem = "cut short";
  } catch (const Damaged&) {
    problem = "damaged";
  }
  if (!has_started || !reader) fail("{} is {} before its first zone. If it is a copy, copy it again.", path, problem);
  reader->finish();
  if (problem.empty()) return;
  sink.warn({problem == "damaged" ? diagnostics::capture_damaged : diagnostics::capture_cut_short, 1,
             fmt::format("{} is {}. Tracy stores one thread after another, and then GPU zones, plots and memory; the "
                         "reports cover what comes before. If it is a copy, copy it again.",
                         path, problem)});
}

std::unique_ptr<CaptureReader> open(Descriptor file, const std::string& path) {
  return store::import(path, [&](CaptureSink& sink) { read_file(std::move(file), path, Reading::everything, sink); });
}

}  // namespace frametap::tracy
