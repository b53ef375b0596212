#include "collect/flight/flight_recorder.h"

#include <csignal>

#include "base/message.h"
#include "base/text.h"
#include "collect/flight/badness.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;
using SaveReason = FlightSave::Reason;

/// The GPU's times and the threads' states for a moment are written this much later.
constexpr Nanoseconds time_to_come_in = 100ms;
constexpr std::size_t most_tallies = 64;

/// 60 MB for up to 30 s, and 2 MB for each second beyond.
std::size_t ring_bytes(const FlightOptions& options) {
  return static_cast<std::size_t>(2e6 * std::clamp(to_seconds(options.keep), 30.0, 500.0));
}

}  // namespace

std::shared_ptr<store::BlockRing> make_ring(const FlightOptions& options) {
  return std::make_shared<store::BlockRing>(ring_bytes(options), [](const Thread& thread) {
    return tgkill(static_cast<pid_t>(thread.pid), static_cast<pid_t>(thread.tid), 0) == 0 || errno == EPERM;
  });
}

FlightRecorder::FlightRecorder(Target& target, const AppSources& sources, std::shared_ptr<store::BlockRing> ring,
                               SavedFiles files, const FlightOptions& options)
    : target_(target),
      hangs_(sources.hangs),
      states_(sources.states),
      stacks_(sources.stacks),
      ring_(std::move(ring)),
      options_(options),
      after_(std::min<Nanoseconds>(1s, options.keep / 2)),
      saver_(std::move(files), options) {
  target.names_code_at_end = false;
  target.builder.see_present = std::bind_front(&FlightRecorder::see_frame, this);
}

FlightRecorder::Pending& FlightRecorder::add_event(FlightSave save, Nanoseconds begin, Nanoseconds end,
                                                   Nanoseconds after) {
  if (!pending_) pending_ = {{}, {}, {}, begin - options_.keep, end, end + options_.keep};
  Pending& pending = *pending_;
  const bool is_of_frame = save.reason == SaveReason::slow || save.reason == SaveReason::hang;
  if (std::optional<FlightSave>& worst = is_of_frame ? pending.of_frame : pending.other;
      !worst || badness_of(save) > badness_of(*worst)) {
    if (is_of_frame) pending.frame_end = save.reason == SaveReason::hang ? Nanoseconds::max() : end;
    worst = std::move(save);
  }
  pending.begin = std::min(pending.begin, begin - options_.keep);
  pending.end = std::max({pending.end, end, std::min(end + after, pending.latest_end)});
  pending.frame_events += is_of_frame ? 1 : 0;
  return pending;
}

void FlightRecorder::see_frame(StreamId id, const StreamInfo& stream, const Present& present) {
  // With a frame marker, the user has said what a frame is.
  if (!target_.run.frame_marker.empty() && stream.marker != target_.run.frame_marker) return;
  if (tallies_.size() == most_tallies && !tallies_.contains(id))
    tallies_.erase(std::ranges::min_element(tallies_, {}, [](const auto& each) { return each.second.count(); }));
  const FrameTally::Frame frame = tallies_[id].add(stream, present);
  last_frame_ = std::max(last_frame_, present.end);
  if (!(options_.on_slow && frame.is_slow) && frame.time <= options_.on_longer_than.value_or(Nanoseconds::max()))
    return;
  const std::string event = fmt::format("frame {}{} took {:.1f} ms", frame.number,
                                        tallies_.size() > 1 ? " of " + stream.name : "", 1000 * to_seconds(frame.time));
  add_event({SaveReason::slow, frame.time, event}, present.end - frame.time, present.end, after_);
}

void FlightRecorder::take(const Note& note) {
  if (note.as<wire::SaveWanted>())
    add_event({SaveReason::request, {}, "the app asked for it"}, note.time, note.time, after_);
}

std::shared_future<std::string> FlightRecorder::save_now(Descriptor file) {
  const FlightSave save{SaveReason::request, {}, "`frametap save` asked for it"};
  const Nanoseconds now = target_.now();
  if (!file.is_open()) return add_event(save, now, now, 0ns).result;
  return for_clients_.emplace_back(Pending{{}, save, {}, now - options_.keep, now, now, 0, std::move(file)}).result;
}

void FlightRecorder::see_crash(const ExitStatus& exit) {
  if (!options_.on_crash || std::exchange(has_crashed_, true)) return;
  const Nanoseconds now = target_.now();
  add_event({SaveReason::crash, {}, "the app ended " + exit.describe()}, now, now, after_);
}

void FlightRecorder::add_hang(Nanoseconds since, Nanoseconds now) {
  if (std::exchange(known_hang_, since) != since) add_event({SaveReason::hang, {}, "the app hung"}, since, now, after_);
}

void FlightRecorder::poll(Nanoseconds now) {
  if (const auto hang = options_.on_hang ? hangs_.current() : std::nullopt) add_hang(hang->since, now);
  saver_.update();
  // The user should learn of this now, and not after a night with nothing saved.
  if (tallies_.empty() && now > std::max<Nanoseconds>(options_.keep, 5s) && options_.watches_frames() &&
      !std::exchange(has_missed_frames_, true))
    warn(
        "no frame has been seen yet, and without frames nothing is slow or hung. If the app never presents, start "
        "again and name its step with --frame-marker.");
  // A frame that is not over may turn out to be slow, and is then held against those before it.
  const bool awaits_frame = last_frame_ > 0ns && target_.builder.has_living_surface();
  Nanoseconds keep_from = (awaits_frame ? last_frame_ : now) - options_.keep - time_to_come_in;
  if (pending_) keep_from = std::min(keep_from, pending_->begin);
  if (!for_clients_.empty()) keep_from = std::min(keep_from, for_clients_.front().begin);
  ring_->advance(target_.now(), keep_from);
}

void FlightRecorder::flush() {
  const Nanoseconds until = target_.now() - time_to_come_in;
  if (saver_.has_room() &&
      ((pending_ && pending_->end <= until) || (!for_clients_.empty() && for_clients_.front().end <= until)))
    states_.catch_up(states_until_ = until);
}

void FlightRecorder::see_written(bool is_last) {
  const Nanoseconds now = target_.now();
  const RunInfo& run = target_.run;
  if (is_last && options_.on_hang && run.unfinished_frame && known_hang_ < last_frame_) add_hang(last_frame_, now);
  if (is_last && options_.on_exit) {
    const bool is_apps_own = run.exit.kind == ExitStatus::Kind::exited || run.exit.kind == ExitStatus::Kind::signalled;
    // If it had hung, the frames before that are wanted too.
    const Nanoseconds end = std::min(now, target_.window.end());
    add_event({SaveReason::exit, {}, is_apps_own ? "the app ended " + run.exit.describe() : "the recording ended"},
              run.unfinished_frame ? last_frame_ : end, end, 0ns);
  }
  const auto is_due = [&](const Pending& its) { return is_last || (its.end <= states_until_ && saver_.has_room()); };
  for (; !for_clients_.empty() && is_due(for_clients_.front()); for_clients_.pop_front())
    save(std::move(for_clients_.front()), is_last);
  if (pending_ && is_due(*pending_)) save(std::move(*pending_), is_last), pending_.reset();
  if (!is_last) return;
  result_ = saver_.finish();
  result_.whole_run = whole_run();
}

WholeRun FlightRecorder::whole_run() const {
  const auto longest = std::ranges::max_element(tallies_, {}, [](const auto& each) { return each.second.count(); });
  return longest != tallies_.end() ? longest->second.whole_run() : WholeRun();
}

void FlightRecorder::save(Pending pending, bool is_last) {
  // A save in a hang has the frames before it.
  std::optional<HangWatch::Hang> hang = is_last ? std::nullopt : hangs_.current();
  if (hang && hang->since >= pending.end) hang.reset();
  if (hang) pending.begin = std::min(pending.begin, hang->since - options_.keep);
  SaveJob job{ring_->contents(),
              {std::max(pending.begin, ring_->complete_from()), is_last ? Nanoseconds::max() : pending.end,
               store::Cut::Edges::kept},
              stacks_ != nullptr ? stacks_->code_to_name() : CodeToName(),
              pending.frame_end,
              std::move(pending.file),
              std::move(pending.answer)};
  Capture& capture = job.contents.capture;
  capture.progress.end = std::min(capture.progress.end, job.cut.end);
  std::vector<std::string> events;
  FlightSave& worst = capture.run.flight.emplace(FlightSave{SaveReason::exit});
  for (const std::optional<FlightSave>& save : {pending.other, pending.of_frame}) {
    if (!save) continue;
    events.push_back(save->event);
    if (badness_of(*save) > badness_of(worst)) worst = *save;
  }
  worst.event = join(events, ", and ");
  if (pending.frame_events > 1)
    worst.event += fmt::format(" (the worst of {})", counted(pending.frame_events, "event"));
  worst.whole_run = whole_run();

  if (hang) {
    capture.run.unfinished_frame = hang->frame;
    capture.run.unfinished_frame->time = capture.progress.end - hang->since;
    std::get<std::vector<Wait>>(job.contents.rows) = hang->waits;
    Findings findings;
    findings.add(diagnostics::unfinished_frame, hang->subject);
    capture.diagnostics.push_back(findings.all().front());
  }
  if (ring_->pushed_out_until() > std::max(pending.begin, capture.progress.begin)) {
    job.cut.diagnostics.emplace_back(
        diagnostics::flight_memory_full, 1,
        fmt::format("The app made so many events that the recording's {} MB held only the last {:.1f} s. A longer "
                    "--keep-last gets more memory, and a shorter --trace needs less.",
                    ring_bytes(options_) / 1'000'000, std::max(0.0, to_seconds(capture.progress.end - job.cut.begin))));
  }
  saver_.add(std::move(job));
}

}  // namespace frametap::inline collect
