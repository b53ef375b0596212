#include "collect/collector.h"

#include "base/error.h"
#include "base/text.h"
#include "model/diagnostics.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

// The collector polls, so that the app never has to wake it. Polling sooner while the app is busy keeps the chunks in
// use few enough to stay in the cache.
constexpr timespec busy_poll_interval{0, 500'000};
constexpr timespec idle_poll_interval{0, 4'000'000};
/// A killed frametap loses at most this much of the run.
constexpr Nanoseconds flush_interval = 250ms;

}  // namespace

Collector::Collector(std::shared_ptr<store::BlockSink> sink, Setup setup)
    : target_{setup.settings, setup.run, std::move(setup.scale), Window(setup.window),
              CaptureBuilder(std::move(sink), setup.run.frame_marker, setup.settings)},
      capture_range_(setup.window.range ? setup.window.range->as_typed : "") {
  target_.write_run();
  target_.builder.writer().write_catalog();
}

void Collector::run(const std::function<void(std::vector<pollfd>&)>& others, const std::function<bool()>& goes_on) {
  std::vector<pollfd> descriptors;
  do {
    descriptors.clear();
    others(descriptors);
    for (const auto& source : sources_) {
      if (!is_finished_) source->watch(descriptors);
    }
    const Nanoseconds awake_until = target_.now();
    has_input_ = 0 != ppoll(descriptors.data(), descriptors.size(),
                            std::exchange(target_.is_busy, false) ? &busy_poll_interval : &idle_poll_interval, nullptr);
    target_.stops.add_sleep(target_.now() - awake_until);
    if (!is_finished_) do_round();
  } while (goes_on());
}

void Collector::do_round() {
  for (const auto& source : sources_) source->wake();
  const Nanoseconds now = target_.now();
  for (const auto& source : sources_) source->look_ahead(now);
  for (const auto& source : sources_) source->poll(now);
  std::erase_if(target_.gone, [this](ProcessId process) {
    if (std::ranges::any_of(sources_, [process](const auto& source) { return source->is_reading(process); }))
      return false;
    for (const auto& source : sources_) source->forget(process);
    target_.builder.forget(process);
    target_.recent.forget(process);
    return true;
  });
  if (target_.now() - last_flush_ >= flush_interval) {
    flush();
    for (const auto& source : sources_) source->see_written(false);
  }
  if (target_.scale.wants_sample(wire::read_clock(target_.settings.clock)))
    target_.scale.add_sample(sample_clocks(target_.settings.clock));
}

void Collector::flush() {
  for (const auto& source : sources_) source->flush();
  store::Writer& writer = target_.builder.writer();
  target_.builder.write_presents();
  writer.write_tables();
  last_flush_ = target_.now();

  if (writer.error() != 0 && !target_.findings.has(diagnostics::write_failed))
    target_.findings.add(diagnostics::write_failed, describe_errno(writer.error()));
  for (const Diagnostic& diagnostic : target_.findings.take_changed()) writer.warn(diagnostic);
  const Nanoseconds cpu_time = own_cpu_time();
  // Once the app has ended, the collector's work takes nothing from it.
  if (const Nanoseconds before = std::exchange(cpu_time_, cpu_time);
      !target_.is_finishing && target_.window.contains(last_flush_))
    target_.overhead.add_collectors_work(cpu_time - before);

  Progress progress = target_.progress;
  progress.overhead = target_.overhead.update();
  progress.end = std::min(target_.reached.value_or(last_flush_), target_.window.end());
  progress.begin = std::min(target_.window.begin(), progress.end);
  progress.lost_events += target_.builder.lost_count();
  writer.describe(progress);
  writer.write_catalog();
}

void Collector::check_frame_marker() {
  const std::string& marker = target_.run.frame_marker;
  if (marker.empty() || target_.builder.has_seen_frame_marker()) return;
  std::vector<std::string> known;
  for (const auto& source : sources_) source->list_markers(known);
  std::erase(known, marker);
  target_.findings.add(diagnostics::frame_marker_not_seen, fmt::format("'{}'.{}", marker, suggestion(marker, known)));
}

void Collector::check_window() {
  const Window& window = target_.window;
  const Nanoseconds reached = target_.reached.value_or(target_.now());
  if (window.awaits_output()) {
    target_.findings.add(diagnostics::output_not_seen, target_.run.start_on_output);
  } else if (window.awaits_range()) {
    target_.findings.add(diagnostics::capture_range_not_seen, capture_range_);
  } else if (std::min(reached, window.latest_end()) < window.begin()) {
    target_.findings.add(diagnostics::window_not_reached);
  } else if (window.awaits_frames()) {
    target_.findings.add(diagnostics::fewer_frames_than_asked);
  }
  if (!target_.run.stop_on_output.empty() && window.contains(reached))
    target_.findings.add(diagnostics::stop_text_not_seen, target_.run.stop_on_output);
}

void Collector::finish(const ExitStatus& exit) {
  target_.is_finishing = true;
  do_round();
  target_.run.exit = exit;
  for (const auto& source : sources_) source->finish();
  check_frame_marker();
  check_window();
  target_.write_run();
  flush();
  target_.builder.writer().finish();
  for (const auto& source : sources_) source->see_written(true);
  is_finished_ = true;
}

}  // namespace frametap::inline collect
