#include "export/timeline/tracy_file.h"

#include <map>
#include <set>

#include <fmt/format.h>
#include "analysis/sensors.h"
#include "base/external_sorter.h"
#include "base/text.h"
#include "export/timeline/tracy_trees.h"
#include "import/tracy/container.h"
#include "import/tracy/file_layout.h"
#include "model/timeline.h"

namespace frametap::tracy {
namespace {

using Count = std::uint64_t;
using Byte = std::uint8_t;

constexpr std::size_t most_stored_locations = INT16_MAX;

class FileWriter {
 public:
  FileWriter(const CaptureReader& reader, std::FILE* file)
      : reader_(reader), capture_(reader.capture()), out_(file), locations_of_(capture_.names.size()) {}

  std::size_t write(std::optional<StreamId> main_stream) {
    gather_zones();
    gather_gpu_zones();
    gather_plots();
    name_threads();
    for (const FrameStream& stream : capture_.streams) {
      set_names_.add(index_for(stream.is_marked() ? stream.marker : stream.name) + 1);
      if (!stream.presents.empty()) last_ = std::max(last_, stream.presents.back().end);
    }
    for (const Queue& queue : capture_.queues) index_for(queue.name);

    write_header();
    write_frames(main_stream);
    write_strings();
    write_locations();
    out_.write(Count{0});  // Locks.
    write_messages();
    write_threads();
    write_gpus();
    write_plots();
    write_empty_sections();
    out_.finish();
    return shared_names_;
  }

 private:
  struct Location {
    Count name, file;
    std::uint32_t line;
    Count on_cpu = 0, on_gpu = 0;
  };
  struct Lane {
    const Tree* tree;
    Count name;
    ThreadId thread;
    bool is_first;  ///< Of its thread.
    Count tid;
  };

  /// A string's address in the file is its index plus 1.
  Count index_for(const std::string& text) {
    const auto [entry, is_new] = indices_.try_emplace(text.c_str(), strings_.size());
    if (is_new) strings_.push_back(&entry->first);
    return entry->second;
  }

  std::int16_t location_for(NameId id, Count Location::*uses) {
    std::int16_t& known = locations_of_[id];
    if (known == 0) {
      const Name& name = capture_.names[id];
      const auto [file, line] = file_and_line(name);
      if (locations_.size() + 1 == most_stored_locations)
        locations_.push_back({index_for("(other names)"), index_for(""), 0});
      if (locations_.size() == most_stored_locations) ++shared_names_;
      if (locations_.size() < most_stored_locations)
        locations_.push_back({index_for(printed_name(name)), index_for(file), line});
      known = static_cast<std::int16_t>(-std::ssize(locations_));
    }
    ++(locations_[-known - 1].*uses);
    return known;
  }

  void gather_zones() {
    std::map<std::tuple<ThreadId, NameId, Nanoseconds>, std::uint32_t> texts;
    for_each_row<Message>(reader_, [&](const Message& message) {
      if (message.zone == no_name)
        return void(messages_.emplace(message.time, std::pair(message.thread, index_for(message.text))));
      texts[{message.thread, message.zone, message.time}] = static_cast<std::uint32_t>(zone_texts_.size());
      zone_texts_.push_back(index_for(message.text) + 1);
    });
    Timeline timeline(reader_.spans(), [this](ThreadId, NameId name, Nanoseconds) {
      return is_named_span(capture_.names[name].category);
    });
    while (const std::optional<Span> span = timeline.next()) {
      const auto text = texts.find({span->thread, span->name, span->start});
      last_ = std::max(last_, span->start + span->duration);
      threads_.add(index_of(span->thread), {span->start,
                                            span->end(),
                                            {},
                                            text != texts.end() ? text->second : 0,
                                            location_for(span->name, &Location::on_cpu)});
    }
    threads_.finish();
  }

  void gather_gpu_zones() {
    struct Zone {
      Nanoseconds start, end, issued;
      std::int64_t number;
      NameId name;
      QueueId queue;
    };
    // Of two with the same times, the outer one was stored later.
    using OuterZoneFirst = decltype([](const Zone& a, const Zone& b) {
      return std::tie(a.start, b.end, b.number) < std::tie(b.start, a.end, a.number);
    });
    ExternalSorter<Zone, OuterZoneFirst> zones;
    std::int64_t count = 0;
    for_each_row<GpuWork>(reader_, [&](const GpuWork& work) {
      if (work.is_measured && !work.is_batch())
        zones.add({work.start, work.end, work.issued, ++count, work.name, work.queue});
    });
    while (const Zone* zone = zones.next()) {
      last_ = std::max(last_, zone->end);
      gpus_.add(index_of(zone->queue),
                {zone->start, zone->end, zone->issued, 0, location_for(zone->name, &Location::on_gpu)});
    }
    gpus_.finish();
  }

  void gather_plots() {
    for_each_row<CounterSample>(reader_, [&](const CounterSample& sample) {
      const Name& name = capture_.names[sample.name];
      if (name.category == category::memory_detail) return;
      // Each process has its own memory.
      const Thread& thread = capture_.threads[sample.thread];
      const bool is_others =
          name.category == category::memory && thread.process != capture_.threads[ThreadId{0}].process;
      const Count text =
          index_for(is_others ? fmt::format("{} ({} {})", name.text, thread.program, thread.pid) : name.text);
      plots_[{text, name.category == category::memory}].emplace_back(sample.time, sample.value);
    });
    for_each_row<SensorSample>(reader_, [&](const SensorSample& sample) {
      plots_[{index_for(title_of(capture_, sample)), false}].emplace_back(sample.time, sample.value);
    });
  }

  void name_threads() {
    static const Tree no_zones;
    for (const auto& [time, message] : messages_) threads_.add_owner(index_of(message.first));
    std::set<Count> taken{0};
    Count spare_tid = Count{1} << 30;
    for (const auto& [owner, forest] : threads_.by_owner()) {
      const ThreadId id{owner};
      const Thread& thread = capture_.threads[id];
      for (std::size_t i = 0; i < std::max<std::size_t>(forest.trees.size(), 1); ++i) {
        auto tid = static_cast<Count>(thread.tid);
        while (!taken.insert(tid).second) tid = ++spare_tid;
        lanes_.push_back({i < forest.trees.size() ? &forest.trees[i] : &no_zones,
                          index_for(i == 0 ? thread.name : thread.name + " (overlapping)"), id, i == 0, tid});
      }
    }
  }

  void write_text(const std::string& text) {
    out_.write(Count{text.size()}), out_.write_bytes(text.data(), text.size());
  }
  void write_time(Nanoseconds time, Nanoseconds& reference) {
    out_.write((time - std::exchange(reference, time)).count());
  }
  void write_reference(Count index) { out_.write(index, Byte{string_flag::is_index | string_flag::is_set}); }
  void write_3_bytes(Count value) { out_.write_bytes(&value, 3); }

  void write_header() {
    out_.write_bytes("tracy\0\x0B\x01", 8);
    const std::int64_t pid = capture_.threads.empty() ? 0 : capture_.threads[ThreadId{0}].pid;
    // The queue's delay, the timer's resolution and its rate; the frames before the first; the period of sampling.
    out_.write(Count{0}, Count{1}, 1.0, std::max(last_, capture_.progress.end).count(), Count{0}, pid, Count{0});
    // The CPU, and whether it was on demand.
    out_.write_zeros(1 + 4 + 12 + 1);
    write_text(shell_line(capture_.run.command).substr(0, 1000));
    write_text(capture_.run.command.empty() ? "" : capture_.run.command.front().substr(0, 1000));
    out_.write(Count{0}, Count{0});
    const std::string system = capture_.run.system;
    write_text(fmt::format("{}{}\n", system.starts_with("OS: ") ? "" : "OS: ", system).substr(0, 1000));
    // The CPU's topology, and the crash.
    out_.write_zeros(8 + 28);
  }

  void write_frames(std::optional<StreamId> main) {
    if (main && capture_.streams[*main].has_gaps) main.reset();
    const auto write_set = [&](const FrameStream& stream, Count name) {
      out_.write(name, stream.has_gaps ? Byte{0} : Byte{1}, Count{stream.presents.size() + (name == 0 ? 2 : 0)});
      Nanoseconds time{};
      constexpr std::int32_t no_image = -1;
      if (name == 0) out_.write(Count{0}, no_image, Count{0}, no_image);
      for (const Present& present : stream.presents.all()) {
        if (stream.has_gaps) write_time(present.start, time);
        write_time(present.end, time);
        out_.write(no_image);
      }
    };
    std::vector<StreamId> others = capture_.streams.ids();
    std::erase_if(others, [&](StreamId id) { return id == main || capture_.streams[id].presents.empty(); });
    out_.write(Count{others.size() + 1});
    main ? write_set(capture_.streams[*main], 0) : write_set({}, 0);
    for (const StreamId id : others) write_set(capture_.streams[id], set_names_[id]);
  }

  void write_strings() {
    out_.write(Count{strings_.size()});
    for (Count index = 0; index < strings_.size(); ++index) out_.write(index + 1), write_text(*strings_[index]);
    std::set<Count> addressed(set_names_.begin(), set_names_.end());
    for (const auto& [plot, points] : plots_) addressed.insert(plot.first + 1);
    out_.write(Count{addressed.size()});
    for (const Count address : addressed) out_.write(address, address);
    out_.write(Count{lanes_.size()});
    for (const Lane& lane : lanes_) out_.write(lane.tid, lane.name + 1);
    // Other programs' names; the numbers of this program's threads, and of theirs.
    out_.write(Count{0}, Count{lanes_.size() + 1}, Count{0});
    for (const Lane& lane : lanes_) out_.write(lane.tid);
    out_.write(Count{1}, Count{0});
  }

  void write_locations() {
    // There are no static ones.
    out_.write(Count{0}, Count{1}, Count{0}, Count{locations_.size()});
    for (const Location& location : locations_) {
      for (const Count text : {location.name, location.name, location.file}) write_reference(text);
      out_.write(location.line, std::uint32_t{0});
    }
    for (const auto uses : {&Location::on_cpu, &Location::on_gpu}) {
      out_.write(static_cast<Count>(
          std::ranges::count_if(locations_, [&](const Location& location) { return location.*uses > 0; })));
      for (std::size_t i = 0; i < locations_.size(); ++i) {
        if (locations_[i].*uses > 0) out_.write(static_cast<std::int16_t>(~i), locations_[i].*uses);
      }
    }
  }

  void write_messages() {
    out_.write(Count{messages_.size()});
    Nanoseconds reference{};
    Count address = 0;
    for (const auto& [time, message] : messages_) {
      out_.write(++address);
      messages_of_[message.first].push_back(address);
      write_time(time, reference);
      write_reference(message.second);
      out_.write(UINT32_MAX);
      write_3_bytes(0);
    }
    out_.write(Count{zone_texts_.size()});
    for (const Count text : zone_texts_) write_3_bytes(0), write_3_bytes(text), out_.write_zeros(6);
  }

  void write_threads() {
    out_.write(threads_.zones(), threads_.parents());
    out_.write(Count{lanes_.size()});
    for (const Lane& lane : lanes_) {
      // No samples in the kernel, no fiber and no group.
      out_.write(lane.tid, Count{lane.tree->zones}, Count{0}, Byte{0}, std::int32_t{0}, lane.tree->outermost);
      threads_.write(*lane.tree, out_);
      const std::vector<Count> messages = lane.is_first ? messages_of_[lane.thread] : std::vector<Count>();
      out_.write(Count{messages.size()});
      for (const Count address : messages) out_.write(address);
      out_.write(Count{0}, Count{0});
    }
  }

  /// Each tree is a context, which the first thread owns.
  void write_gpus() {
    out_.write(gpus_.zones(), gpus_.parents());
    Count contexts = 0;
    for (const auto& [device, forest] : gpus_.by_owner()) contexts += forest.trees.size();
    out_.write(contexts);
    for (const auto& [device, forest] : gpus_.by_owner()) {
      for (const Tree& tree : forest.trees) {
        const Byte api = QueueId{device} == opengl_queue ? 1 : 2;
        out_.write(lanes_.empty() ? Count{1} : lanes_.front().tid, Byte{0}, Count{tree.zones}, 1.0F, api);
        write_3_bytes(index_for(capture_.queues[QueueId{device}].name) + 1);
        // It never overflowed, and has one timeline.
        out_.write(Count{0}, Count{1}, Count{0}, Count{tree.outermost});
        gpus_.write(tree, out_);
      }
    }
  }

  void write_plots() {
    out_.write(Count{plots_.size()});
    for (auto& [plot, points] : plots_) {
      using Point = std::pair<Nanoseconds, double>;
      std::ranges::stable_sort(points, {}, &Point::first);
      const auto [lowest, highest] = std::ranges::minmax(points, {}, &Point::second);
      double sum = 0;
      for (const Point& point : points) sum += point.second;
      // A user's plot, filled and with no colour. Memory is shown in bytes, and as steps.
      const Byte is_memory = plot.second ? 1 : 0;
      out_.write(Byte{0}, is_memory, is_memory, Byte{1}, std::uint32_t{0}, plot.first + 1, lowest.second,
                 highest.second, sum, Count{points.size()});
      Nanoseconds reference{};
      for (const auto& [time, value] : points) write_time(time, reference), out_.write(value);
    }
  }

  void write_empty_sections() {
    // The default pool of memory, with no allocation. Then its highest and lowest address, its size and its name.
    out_.write(Count{1}, Count{0}, Count{0}, Count{0}, Count{0}, Count{0}, Count{0}, UINT64_MAX, Count{0}, Count{0});
    // Call stacks, their frames, and the app's texts; a dictionary and the images for it; context switches.
    out_.write_zeros(3 * 8 + 4 + 8 + 8);
    // Those by CPU; two tables of threads; three counts and two tables of symbols; hardware samples; source files.
    out_.write_zeros(8 + 256 * 8 + 2 * 8 + 5 * 8 + 8 + 8);
  }

  const CaptureReader& reader_;
  const Capture& capture_;
  Output out_;
  std::map<std::string, Count> indices_;
  std::vector<const std::string*> strings_;
  std::vector<Location> locations_;
  ById<NameId, std::int16_t> locations_of_;
  std::size_t shared_names_ = 0;
  std::vector<Count> zone_texts_{0};
  std::multimap<Nanoseconds, std::pair<ThreadId, Count>> messages_;
  std::map<ThreadId, std::vector<Count>> messages_of_;
  Forests threads_{false};
  std::vector<Lane> lanes_;
  Forests gpus_{true};
  std::map<std::pair<Count, bool>, std::vector<std::pair<Nanoseconds, double>>>
      plots_;  ///< By name, and whether it is memory.
  ById<StreamId, Count> set_names_;
  Nanoseconds last_{};
};

}  // namespace

std::size_t write_file(const CaptureReader& reader, std::optional<StreamId> main_stream, std::FILE* file) {
  return FileWriter(reader, file).write(main_stream);
}

}  // namespace frametap::tracy
