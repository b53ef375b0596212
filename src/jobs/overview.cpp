#include "jobs/overview.h"

#include <fmt/format.h>

#include "analysis/frames/run_summary.h"
#include "base/text.h"
#include "import/marked.h"
#include "import/registry.h"
#include "model/diagnostics.h"
#include "output/writers.h"
#include "reports/frames/caveats.h"
#include "reports/frames/frame_slow.h"
#include "reports/frames/next_step.h"
#include "reports/frames/step_text.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"
#include "reports/stats_table.h"

namespace frametap::inline jobs {
namespace {

using TextLines = std::vector<std::string>;

constexpr std::size_t screen_lines = 24;
constexpr std::size_t screen_width = 100;

/// Each line starts with a blank, and those after the first are indented further.
TextLines paragraph(const std::string& text, std::size_t most_lines, const std::string& indent = " ") {
  const std::size_t width = screen_width - indent.size() - 2;
  TextLines lines = wrapped(printable(join(split(text, '\n'), " ")), width);
  if (lines.size() > most_lines)
    lines[most_lines - 1] = shortened(lines[most_lines - 1] + ' ' + lines[most_lines] + " …", width);
  lines.resize(std::min(lines.size(), most_lines));
  for (std::string& line : lines) line.insert(0, &line == lines.data() ? indent : indent + "  ");
  return lines;
}

/// A note changes the answer only if something that the user asked for did not happen.
bool changes_answer(const Diagnostic& diagnostic) {
  constexpr std::array unmet = {
      diagnostics::frame_marker_not_seen,  diagnostics::fewer_frames_than_asked, diagnostics::no_python,
      diagnostics::other_nvtx_tool,        diagnostics::stop_text_not_seen,      diagnostics::no_stack_samples,
      diagnostics::several_python_markers, diagnostics::no_marker_to_count};
  return diagnostic.kind != Diagnostic::Kind::note ||
         std::ranges::count(unmet, diagnostic.code, &DiagnosticType::code) > 0;
}

/// Words that follow "Frame 412 took 85 ms".
std::string explain_slow(const Analysis& analysis, const SlowFrame& slow) {
  const bool is_told =
      slow.cause.empty() || slow.cause == "preempted" || slow.cause == "stopped" || slow.detail.starts_with(slow.cause);
  const std::string cause = is_told ? "" : ", because of " + shortened(slow.cause, 60);
  if (!slow.blame) return fmt::format("{}: {}", cause, slow.detail);
  const CallStacks& stacks = analysis.stacks();
  const std::string function = fmt::format(": {} more in {}", in_ms(std::min(slow.blame->growth, slow.time)),
                                           shortened(stacks.describe(slow.blame->frame), 80));
  // The calls around application code are of no interest once its function is known.
  if (slow.cause != "application code" || !slow.cause_time)
    return fmt::format("{}{}: {}", function, cause, slow.detail);
  std::vector<std::string> parts = {function, slow.of_thread, slow.of_function};
  std::erase(parts, "");
  return join(parts, "; ");
}

class Overview {
 public:
  Overview(const Analysis& analysis, std::size_t lines_after)
      : analysis_(analysis), capture_(analysis.capture), figures_(analysis), room_(screen_lines - lines_after) {}

  /// The parts take their lines in order of importance, and are then put in the order of reading.
  TextLines lines(const Report& calls) {
    const TextLines head = take(heading()), frames = take(joined(frame_figures(), steps())), answer = take(verdict());
    --room_;  // For the caveats.
    const TextLines count = take(slow_frame_count()), slowest = take_slow_frames(0, 1), warnings = take_warnings();
    const TextLines next_slowest = take_slow_frames(1, 3), functions = take(hottest_functions());
    const TextLines slow = joined(joined(count, slowest), next_slowest, functions);
    const Report& zones = find_report("zone_sum");
    const bool has_two = &zones != &calls && figures_.counts[category::zone] > 0;
    const TextLines first_table = take_table(calls, has_two ? (room_ + 1) / 2 : room_);
    const TextLines second_table = has_two ? take_table(zones, room_) : TextLines();
    return joined(joined(head, first_table, second_table), joined(frames, slow, warnings), joined(caveats(), answer));
  }

 private:
  TextLines take(TextLines lines) {
    if (lines.size() > room_) return {};
    room_ -= lines.size();
    return lines;
  }

  [[nodiscard]] TextLines heading() const {
    const RunInfo& run = capture_.run;
    std::string facts = fmt::format(" {:.3f} s", to_seconds(figures_.duration));
    if (figures_.overhead_percent) facts += fmt::format(", overhead {:.2f}%", *figures_.overhead_percent);
    if (!run.exit.is_success() && run.exit.kind != ExitStatus::Kind::unknown &&
        run.exit.kind != ExitStatus::Kind::window_ended)
      facts += ", ended " + run.exit.describe();
    if (!run.device.empty()) facts += ", on " + run.device;
    return {"", shortened(printable(fmt::format("{}: {}", overview_heading, shell_line(run.command))), screen_width),
            shortened(printable(facts), screen_width)};
  }

  [[nodiscard]] std::string main_stream_prefix() const {
    const std::optional<StreamId> id = analysis_.selection.main_stream();
    if (!id || capture_.streams.size() == 1) return "";
    return fmt::format("{}, the main stream of {}: ", shortened(capture_.streams[*id].name, 40),
                       capture_.streams.size());
  }

  [[nodiscard]] TextLines frame_figures() const {
    if (!figures_.fps) return {""};
    const auto time = [](std::optional<Nanoseconds> median) { return median ? in_ms(*median) : "n/a"; };
    return joined({""}, paragraph(fmt::format("{}{} at {:.1f} FPS (1% low {:.1f}). Median frame {}, CPU {}, GPU {}.",
                                              main_stream_prefix(),
                                              counted(static_cast<std::uint64_t>(figures_.frames.value_or(0)), "frame"),
                                              *figures_.fps, figures_.low_fps.value_or(0), time(figures_.frame_time),
                                              time(figures_.cpu_time), time(figures_.gpu_time)),
                                  2));
  }

  [[nodiscard]] TextLines steps() const {
    const std::string text = explain_steps(analysis_);
    return text.empty() ? TextLines() : paragraph(text, 3);
  }

  [[nodiscard]] TextLines verdict() const {
    const std::string why = explain_verdict(analysis_);
    const std::string next = next_step(analysis_);
    return joined(paragraph(figures_.fps ? fmt::format("{}. {}", headline_of(analysis_), why) : why, 4),
                  next.empty() ? TextLines() : paragraph("Next: " + next, 3));
  }

  TextLines take_warnings() {
    TextLines lines;
    for (const Diagnostic& each : capture_.diagnostics) {
      // With no frames, any note may be the reason.
      const bool is_due = changes_answer(each) || !figures_.fps;
      const TextLines its =
          is_due ? take(paragraph(fmt::format("{}: {}", each.name, each.message), figures_.fps ? 3 : 5)) : TextLines();
      its.empty() ? caveats_.push_back(each.name) : void(lines = joined(lines, its));
      if (!its.empty()) shown_.push_back(each.message);
    }
    return lines;
  }

  /// By the app's own functions, each with the libraries that it calls.
  [[nodiscard]] TextLines hottest_functions() const {
    const CallStacks& stacks = analysis_.stacks();
    std::map<std::string, Nanoseconds> times;
    StackWeight all;
    for (const auto& [stack, weight] : cpu_time_by_stack(analysis_.reader, analysis_.selection)) {
      const std::vector<StackFrame> frames = stacks.frames_of(stack);
      const FunctionId own = frames[stacks.own_frame(frames)].function;
      const Function& function = stacks[own];
      if (own != CallStacks::cut)
        times[function.is_named || function.owner == Owner::app || function.module.empty() ? function.name
                                                                                           : function.module] +=
            weight.time;
      all += weight;
    }
    constexpr std::uint64_t fewest_samples = 50;
    if (all.samples < fewest_samples || times.empty()) return {};
    std::vector<std::pair<std::string, Nanoseconds>> ranked(times.begin(), times.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
    std::vector<std::string> shares;
    for (const auto& [name, time] : std::span(ranked).first(std::min<std::size_t>(ranked.size(), 3)))
      shares.push_back(fmt::format("{:.0f}% {}", 100 * to_seconds(time) / to_seconds(all.time), shortened(name, 40)));
    return paragraph(fmt::format("CPU time, with libraries: {}.", join(shares, ", ")), 1);
  }

  [[nodiscard]] TextLines slow_frame_count() const {
    if (!figures_.fps) return {};
    std::string counts = counted(figures_.slow_frames.value_or(0), "slow frame");
    if (figures_.missed_vsyncs) counts += " and " + counted(*figures_.missed_vsyncs, "missed vsync");
    const auto others = std::ranges::count_if(analysis_.study->slow_frames(), [this](FrameRef frame) {
      return frame.stream != analysis_.selection.main_stream() && !analysis_.study->is_loading(frame);
    });
    if (others > 0)
      counts += fmt::format(", and {} in other streams", counted(static_cast<std::uint64_t>(others), "slow frame"));
    return paragraph(std::string(trim(fmt::format("{}. {}", counts, describe_loading(analysis_)))), 2);
  }

  /// Those from one rank up to another.
  TextLines take_slow_frames(int first, int last) {
    TextLines lines;
    SlowFrames all(analysis_);
    for (int rank = 0; rank < last && figures_.fps; ++rank) {
      const std::optional<SlowFrame> slow = all.next();
      if (!slow || slow->is_loading) break;
      if (rank < first) continue;
      const FrameStream& stream = capture_.streams[slow->frame.stream];
      const std::string text = fmt::format("Frame {}{} took {}{}.", stream.frame_at(slow->frame.index),
                                           capture_.streams.size() > 1 ? " of " + shortened(stream.name, 30) : "",
                                           in_ms(slow->time), explain_slow(analysis_, *slow));
      lines = joined(lines, take(paragraph(text, 2, "   ")));
    }
    return lines;
  }

  TextLines take_table(const Report& report, std::size_t most_lines) {
    Table table = report.make(analysis_);
    if (!has_rows(table.next_row)) {
      const std::string why = report.why_empty(analysis_);
      const bool is_told = std::ranges::any_of(shown_, [&](const std::string& text) { return why.ends_with(text); });
      return is_told ? TextLines() : take(joined({""}, paragraph("There are " + why, 4)));
    }
    if (most_lines < 3) return {};
    const auto name =
        std::ranges::find_if(table.columns, [](const Column& it) { return it.name == "Name" || it.name == "Range"; });
    const auto line = [](const auto&... cells) {
      return shortened(fmt::format(" {:>8}  {:>12}  {:>11}  {:>11}  {:>11}  {}", cells...), screen_width);
    };
    TextLines lines = {
        "", line("Time (%)", "Total (ms)", "Calls", "Avg (ms)", "Max (ms)", fmt::format("Name ({})", report.name))};
    const std::size_t wanted = std::min<std::size_t>(most_lines, figures_.fps ? 7 : 12);
    for (Row row; lines.size() < wanted && table.next_row(row);) {
      const auto cell = [&](std::size_t column) {
        return readable_text(row[column], table.columns[column], in_milliseconds, {});
      };
      lines.push_back(line(cell(0), cell(1), cell(2), cell(3), cell(6),
                           cell(static_cast<std::size_t>(name - table.columns.begin()))));
    }
    return take(lines);
  }

  TextLines caveats() {
    for (const Diagnostic& caveat : summary_caveats(analysis_)) caveats_.push_back(caveat.name);
    if (figures_.fps && !figures_.gpu_time) caveats_.emplace_back("No GPU time");
    if (figures_.fps && !figures_.cpu_time) caveats_.emplace_back("No CPU time");
    if (caveats_.empty()) return {};
    return {
        shortened(printable(" Caveats, which `frametap stats` explains: " + join(caveats_, "; ") + "."), screen_width)};
  }

  const Analysis& analysis_;
  const Capture& capture_;
  RunSummary figures_;
  std::size_t room_;
  TextLines caveats_;
  TextLines shown_;  ///< The messages of the diagnostics that are printed in full.
};

}  // namespace

std::string explain_frame(std::unique_ptr<CaptureReader> reader, Nanoseconds end) {
  const Capture& capture = reader->capture();
  const Analysis analysis(*reader, {}, needs::causes);
  const bool is_hang = end == Nanoseconds::max();
  SlowFrames all(analysis);
  while (const std::optional<SlowFrame> slow = all.next()) {
    const Presents& presents = capture.streams[slow->frame.stream].presents;
    if (is_hang) return fmt::format(" for {:.1f} s{}", to_seconds(slow->time), explain_slow(analysis, *slow));
    if (slow->frame.index < presents.size() && presents[slow->frame.index].end == end)
      return explain_slow(analysis, *slow);
  }
  return "";
}

void print_overview(const std::string& path, std::size_t lines_after, std::FILE* out) {
  const std::unique_ptr<CaptureReader> reader = with_frames(open_capture(path));
  const Report& main_report = main_call_report(reader->capture());
  const Analysis analysis(*reader, {}, RunSummary::folds | needs::causes | main_report.folds);
  put(join(Overview(analysis, lines_after).lines(main_report), "\n") + '\n', out);
}

}  // namespace frametap::inline jobs
