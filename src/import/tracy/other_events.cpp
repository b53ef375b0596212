// The half of Events that is not about CPU zones: frames, plots, memory, fibers and GPUs.
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include "import/tracy/events.h"

namespace frametap::tracy {
namespace {

/// Of plots, and of pools.
constexpr std::size_t most_counters = 100'000;

}  // namespace

void Events::give_frames() {
  for (; !frame_events_.empty() && frames_at_[frame_events_.front().address] != nullptr; frame_events_.pop_front()) {
    const auto [action, time, address] = frame_events_.front();
    Frames& frames = *frames_at_[address];
    const std::optional<Nanoseconds> begun =
        std::exchange(frames.begun, action == Action::begin_frame ? std::optional(time) : std::nullopt);
    if (action == Action::begin_frame || (action == Action::end_frame && !begun)) continue;
    sink_.add_frame(frames.set, Present{main_thread(), std::min(time, begun.value_or(time)), time});
  }
}

void Events::take_frame(Action action, const std::uint8_t* fields) {
  const Nanoseconds time = at(load<std::int64_t>(fields));
  const auto address = load<std::uint64_t>(fields + 8);
  if (frames_at_.size() == most_frame_sets && !frames_at_.contains(address)) return;
  frame_events_.push_back({action, time, address});
  if (!frames_at_.try_emplace(address).second) return give_frames();
  questions_.ask(Question::frame_set, address, [this, action, address](const std::string& name) {
    const std::string marker = address == 0   ? tracy_frame_mark
                               : name.empty() ? "(no name)"
                                              : name.substr(0, longest_name);
    const FrameSet set{marker, action != Action::mark_frame, address == 0 ? welcome_.frames_before + 1 : 1};
    frames_at_[address] = &frames_.try_emplace(marker, Frames{set}).first->second;
    give_frames();
  });
}

void Events::plot(std::uint64_t address, Nanoseconds time, double value) {
  const auto [entry, is_new] = plots_.try_emplace(address);
  if (plots_.size() > most_counters) throw Damaged{};
  Plot& its = entry->second;
  if (is_new) {
    questions_.ask(Question::plot, address, [this, &its, address](const std::string& answer) {
      const std::string text = address == 0 ? cpu_usage : answer;
      if (!plot_names_.contains(text)) plot_names_[text] = sink_.define(plot_name(text));
      its.name = plot_names_[text];
      for (CounterSample sample : std::exchange(its.waiting, {})) sample.name = its.name, sink_.add(sample);
    });
  }
  if (!std::isfinite(value)) return;
  const CounterSample sample{main_thread(), its.name, time, value};
  its.name == no_name ? its.waiting.push_back(sample) : sink_.add(sample);
}

void Events::take_memory(Action action, const std::uint8_t* fields) {
  const Nanoseconds time = advance(serial_ticks_, load<std::int64_t>(fields));
  const auto subject = load<std::uint64_t>(fields + 12);
  const std::uint64_t address = action == Action::empty_pool                              ? subject
                                : action == Action::allocate || action == Action::release ? 0
                                                                                          : pool_;
  Pool& pool = pools_[address];
  if (pools_.size() > most_counters) throw Damaged{};
  const bool allocates = action == Action::allocate || action == Action::allocate_in_pool;
  if (action == Action::empty_pool && !pool.sizes.empty()) {
    pool = {pool.name};
  } else if (const auto freed = pool.sizes.extract(subject)) {
    pool.bytes -= freed.mapped();
  } else if (!allocates) {
    return;
  }
  if (allocates)
    pool.bytes = plus(pool.bytes, pool.sizes[subject] = load<std::uint32_t>(fields + 20) +
                                                        (std::int64_t{load<std::uint16_t>(fields + 24)} << 32));
  if (pool.name == no_name) {
    pool.name = sink_.define(pool_name(address == 0 ? default_pool : unknown_name));
    if (address != 0)
      questions_.ask(Question::string, address,
                     [this, id = pool.name](const std::string& name) { sink_.redefine(id, pool_name(name)); });
  }
  sink_.add(CounterSample{main_thread(), pool.name, time, static_cast<double>(pool.bytes), std::ssize(pool.sizes)});
}

void Events::take_gpu(EventKind kind, const std::uint8_t* fields) {
  const auto gpu_at = [&](std::size_t offset) -> GpuContext& {
    const auto found = gpus_.find(fields[offset]);
    if (found == gpus_.end()) throw Damaged{};
    return found->second;
  };
  const auto number = [&](std::size_t offset) { return load<std::int64_t>(fields + offset); };
  if (kind.action == Action::new_gpu) {
    if (gpus_.contains(fields[24])) return;
    GpuContext& gpu = gpus_
                          .try_emplace(fields[24], sink_, load<std::uint32_t>(fields + 16), load<float>(fields + 20),
                                       (fields[25] & 1) != 0)
                          .first->second;
    gpu.synchronize(number(8), at(number(0)));
    return sink_.describe_queue(gpu.device(), {fmt::format("Tracy context {}", gpus_.size())});
  }
  if (kind.action == Action::name_gpu) return sink_.describe_queue(gpu_at(0).device(), {text_.substr(0, 256)});
  if (kind.action == Action::calibrate_gpu) return gpu_at(24).calibrate(number(0), at(number(8)), number(16));
  if (kind.action == Action::synchronize_gpu) return gpu_at(16).synchronize(number(0), at(number(8)));
  if (kind.action == Action::gpu_time) {
    last_time_ = std::max(last_time_,
                          gpu_at(10).answer(load<std::uint16_t>(fields + 8), gpu_ticks_ = plus(gpu_ticks_, number(0))));
    return;
  }
  const Nanoseconds time = advance(kind.offset != 0 ? serial_ticks_ : thread_ticks_, number(0));
  const auto tid = load<std::uint32_t>(fields + 8);
  const auto query = load<std::uint16_t>(fields + 12);
  if (kind.action == Action::end_gpu_zone) return gpu_at(14).end(tid, query);
  const std::uint32_t issuer = tid != 0 ? tid : gpu_at(14).owner();
  const ThreadId thread = issuer != 0 ? track_of(issuer).ended.thread : main_thread();
  gpu_at(14).begin(tid, query, {thread, name_of(named_location(), category::zone_gpu), time});
}

void Events::take_other(EventKind kind, const std::uint8_t* fields) {
  using enum Action;
  const Action action = kind.action;
  const auto number = [&](std::size_t offset) { return load<std::int64_t>(fields + offset); };
  if (action >= allocate && action <= empty_pool) return take_memory(action, fields);
  if (action >= begin_gpu_zone && action <= synchronize_gpu) return take_gpu(kind, fields);
  if (action >= mark_frame && action <= end_frame) return take_frame(action, fields);
  if (action >= plot_integer && action <= plot_double) {
    const double value = action == plot_integer ? static_cast<double>(number(16))
                         : action == plot_float ? load<float>(fields + 16)
                                                : load<double>(fields + 16);
    return plot(load<std::uint64_t>(fields), advance(thread_ticks_, number(8)), value);
  }
  switch (action) {
    case switch_thread:
      tid_ = load<std::uint32_t>(fields);
      thread_ticks_ = 0;
      current_ = nullptr;
      return;
    case enter_fiber: {
      advance(thread_ticks_, number(0));
      Track& thread = track_of(load<std::uint32_t>(fields + 16));
      const auto address = load<std::uint64_t>(fields + 8);
      thread.fiber = &track_of(fibers_.try_emplace(address, first_fiber + std::ssize(fibers_)).first->second,
                               Question::fiber, address);
      return;
    }
    case leave_fiber:
      track_of(load<std::uint32_t>(fields + 8)).fiber = nullptr;
      [[fallthrough]];
    case thread_time:
      return void(advance(thread_ticks_, number(0)));
    case serial_time:
      return void(advance(serial_ticks_, number(kind.offset)));
    case zone_text:
      return add_text(text_);
    case zone_value:
      return add_text(fmt::format("{0} [0x{0:x}]", load<std::uint64_t>(fields)));
    case cpu_load:
      return plot(0, at(number(0)), load<float>(fields + 8));
    case choose_pool:
      return void(pool_ = load<std::uint64_t>(fields));
    case answer_location:
      return questions_.answer_location(fields);
    case say_goodbye:
      return void(has_said_goodbye_ = true);
    default:
      throw Damaged{};
  }
}

}  // namespace frametap::tracy
