#include "bench/phases.h"

#include <unistd.h>

#include <algorithm>

#include <fcntl.h>
#include "analysis/frames/frames.h"
#include "base/error.h"
#include "base/message.h"
#include "base/output_files.h"
#include "base/text.h"
#include "collect/sources/cue_log.h"
#include "import/marked.h"
#include "import/registry.h"
#include "model/diagnostics.h"
#include "store/excerpt.h"

namespace frametap::inline bench {
namespace {

/// Applies skip_frames and num_frames to the phase's main stream. Returns false if no frame time is left.
bool narrow_to_frames(const Plan& plan, const Capture& capture, BenchPhase& phase, std::int64_t skipped_frames) {
  const FrameStream* main = nullptr;
  store::FrameIndices indices;
  const auto rank = [&capture](const FrameStream& stream, store::FrameIndices its) {
    return std::pair(standing_of(capture, stream), its.last - its.first);
  };
  for (const FrameStream& stream : capture.streams) {
    const store::FrameIndices its = store::frames_between(stream, phase.begin, phase.end);
    if (main == nullptr || rank(stream, its) > rank(*main, indices)) main = &stream, indices = its;
  }
  const auto skipped = static_cast<std::size_t>(skipped_frames);
  if (main == nullptr || indices.last - indices.first <= skipped + first_timed(*main)) return false;
  const auto edge_before = [main](std::size_t index) { return main->presents[index - 1].end + Nanoseconds(1); };
  indices.first += skipped;
  if (skipped > 0) phase.begin = edge_before(indices.first);
  if (const auto wanted = static_cast<std::size_t>(plan.frames);
      !plan.app_counts_frames && wanted > 0 && indices.last - indices.first > wanted)
    phase.end = edge_before(indices.first + wanted);
  return true;
}

std::vector<BenchPhase> measured_phases(const Plan& plan, const Capture& capture) {
  if (!capture.is_whole) fail("the capture is cut short.");
  std::vector<BenchPhase> phases = capture.run.phases;
  if (const std::optional<UnfinishedFrame> frame = capture.run.unfinished_frame; frame && !phases.empty())
    fail("a frame of the phase {} was never finished: after {:.1f} s, {}.", phases.back().name, to_seconds(frame->time),
         frame->whereabouts);
  if (phases.empty())
    fail("the app printed no line that matches phase_start, '{}'. Check it against the log.", plan.phases.start);
  if (phases.size() > most_phases)
    fail("the app went through more than {} phases. Make phase_start match fewer lines.", most_phases);
  const bool has_only_zones = plan.frames == 0 && capture.streams.empty() && capture.run.frame_marker.empty();
  std::vector<BenchPhase> measured;
  std::vector<std::string> left_out;
  for (BenchPhase& phase : phases) {
    phase.begin = std::clamp(phase.begin, capture.progress.begin, capture.progress.end);
    phase.end = std::clamp(phase.end, phase.begin, capture.progress.end);
    if (has_only_zones || narrow_to_frames(plan, capture, phase, plan.settings.count("skip_frames").value_or(0))) {
      measured.push_back(phase);
    } else {
      left_out.push_back(phase.name);
    }
  }
  if (measured.empty()) {
    std::string causes;
    for (const Diagnostic& each : capture.diagnostics) {
      if (each.kind == Diagnostic::Kind::gap || each.code == diagnostics::frame_marker_not_seen.code)
        causes += '\n' + each.message;
    }
    fail("no phase ({}) has the two frames that a frame time needs.{}", first_few(left_out), causes);
  }
  for (const std::string& name : left_out)
    say(fmt::format("the phase {} of {} is left out, since it has no frames to time.", name, plan.name));
  return measured;
}

void write_phase(const Plan& plan, const CaptureReader& reader, const BenchPhase& phase, const std::string& path) {
  RunInfo run = reader.capture().run;
  run.phases.clear();
  run.phase = phase.name;
  if (plan.has_phases()) run.start_on_output = plan.phases.start;
  std::optional<Descriptor> file = create_new_file(path);
  const int error =
      file ? store::write_excerpt(reader, run, {phase.begin, phase.end, store::Cut::Edges::left_out}, std::move(*file))
           : EEXIST;
  if (error == 0) return;
  if (file) remove_file(path);
  fail("cannot write {}: {}.", path, describe_errno(error));
}

void replace_with_phase(const Plan& plan, const CaptureReader& reader, const BenchPhase& phase, const Results& results,
                        const std::string& stem) {
  const std::string whole = results.file(stem, ".ftap"), draft = results.file('.' + stem, ".draft");
  remove_file(draft);
  write_phase(plan, reader, phase, draft);
  if (const int error = rename_file(draft, whole)) fail("cannot replace {}: {}.", whole, describe_errno(error));
}

void copy_log(const std::string& from, const Descriptor& to, const std::string& to_path) {
  const Descriptor input = open_output(from, O_RDONLY);
  const std::uint64_t size = std::filesystem::file_size(from);
  std::vector<std::uint8_t> piece;
  for (std::uint64_t offset = 0; offset < size; offset += piece.size()) {
    piece.resize(std::min<std::uint64_t>(size - offset, 1 << 20));
    if (!read_at(input, offset, piece)) fail("cannot read {} to its end.", from);
    if (const int error = write_all(to, piece)) fail("cannot write {}: {}.", to_path, describe_errno(error));
  }
}

/// In the usual stem the phase goes before the time, so that the stem is that of the phase's own history.
std::string stem_with_phase(const Plan& plan, const std::string& stem, const std::string& phase) {
  const std::string usual = "benchmark_" + plan.name;
  const std::size_t at = stem.starts_with(usual + '_') ? usual.size() : stem.size();
  return name_with_phase(stem.substr(0, at), phase) + stem.substr(at);
}

}  // namespace

void cut_to_steps(const Plan& plan, std::int64_t skipped, const Results& results, const std::string& stem) {
  const std::unique_ptr<CaptureReader> reader = with_frames(open_capture(results.file(stem, ".ftap")));
  const Capture& capture = reader->capture();
  BenchPhase all{"", capture.progress.begin, capture.progress.end};
  if (!capture.is_whole || capture.streams.empty()) return;
  if (!narrow_to_frames(plan, capture, all, skipped))
    fail("fewer than two frames are left after skipping {}.", counted(static_cast<std::uint64_t>(skipped), "frame"));
  replace_with_phase(plan, *reader, all, results, stem);
}

std::vector<RunPart> cut_into_phases(const Plan& plan, const Results& results, const std::string& stem) {
  const std::string whole = results.file(stem, ".ftap"), log = results.file(stem, ".log");
  const std::unique_ptr<CaptureReader> reader = with_frames(open_capture(whole));
  const std::vector<BenchPhase> phases = measured_phases(plan, reader->capture());
  if (phases.size() == 1) {
    replace_with_phase(plan, *reader, phases.front(), results, stem);
    return {{phases.front().name, stem}};
  }

  for (const BenchPhase& phase : phases) {
    if (const std::string name = name_with_phase(plan.name, phase.name); !is_benchmark_name(name))
      fail("{} is too long for a benchmark's name. Make the group of phase_start match less.", name);
  }
  std::vector<RunPart> parts;
  for (const BenchPhase& phase : phases) {
    RunPart& part = parts.emplace_back(RunPart{phase.name, stem_with_phase(plan, stem, phase.name)});
    const Descriptor its_log = results.claim(part.stem);
    copy_log(log, its_log, results.file(part.stem, ".log"));
    write_phase(plan, *reader, phase, results.file(part.stem, ".ftap"));
  }
  remove_file(whole);
  remove_file(log);
  return parts;
}

}  // namespace frametap::inline bench
