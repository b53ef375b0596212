// PresentMon's logs, 1.x and 2.x: a row for each present of each swap chain on the machine.
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "import/sheets/sheets.h"
#include "model/diagnostics.h"
#include "model/held_capture.h"

namespace frametap::sheets {
namespace {

using text::CsvReader;
using enum CsvReader::Kind;

class PresentRows {
 public:
  explicit PresentRows(CsvReader& sheet)
      : sheet_(sheet),
        program_(sheet.column(free_text, {"application"})),
        pid_(sheet.column(number, {"processid"})),
        swap_chain_(sheet.column(word, {"swapchainaddress"})),
        seconds_(sheet.column(number, {"timeinseconds"})),
        milliseconds_(sheet.column(number, {"timeinms"})),
        start_(sheet.column(number, {"cpustarttimeinms", "cpustarttime"})),
        start_in_seconds_(sheet.column(number, {"cpustarttimeinseconds"})),
        multiplier_(sheet.column(number, {"framegenmultiplier"})),
        frame_type_(sheet.column(word, {"frametype"})),
        on_screen_(sheet.column(number, {"msbetweendisplaychange"})),
        frame_time_(sheet.column(number, {"msbetweenpresents", "frametime", "msbetweenappstart"})),
        cpu_busy_(sheet.column(number, {"mscpubusy", "cpubusy"})),
        cpu_wait_(sheet.column(number, {"msinpresentapi", "mscpuwait", "cpuwait"})),
        gpu_busy_(sheet.column(number, {"msgpubusy", "gpubusy", "msgpuactive"})),
        until_displayed_(sheet.column(number, {"msuntildisplayed"})),
        display_latency_(sheet.column(number, {"displaylatency"})) {
    if (!frame_time_ && !(cpu_busy_ && cpu_wait_))
      sheet.refuse("the header has no MsBetweenPresents, no FrameTime, and not both CPUBusy and CPUWait.");
  }

  std::unique_ptr<CaptureReader> read() {
    Capture& capture = reader_->held;
    while (sheet_.next_row()) sheet_.is_cut() ? capture.diagnostics.push_back(cut_row(sheet_)) : add_row();
    if (untimed_ > 0)
      capture.diagnostics.emplace_back(
          diagnostics::frames_without_a_time, untimed_,
          fmt::format("{} has {} with no frame time. Those are left out.", capture.path, counted(untimed_, "row")));
    if (generated_ > 0) {
      capture.diagnostics.emplace_back(
          diagnostics::frame_generation, generated_,
          fmt::format("{} was logged with frame generation on, so FPS counts generated frames too. Their presents "
                      "come in bursts, so the time of {} is that between changes on the display.",
                      capture.path, counted(generated_, "frame")));
    }
    // The log's clock starts with PresentMon, which may be long before the first frame.
    capture.progress.begin = capture.progress.end;
    for (const FrameStream& stream : capture.streams)
      capture.progress.begin = std::min(capture.progress.begin, stream.presents.front().start);
    if (programs_.size() > 1) {
      std::vector<std::string> programs;
      for (const auto& [name, frames] : programs_)
        programs.push_back(fmt::format("{} ({})", name, counted(frames, "frame")));
      capture.diagnostics.emplace_back(
          diagnostics::several_programs, programs_.size(),
          fmt::format("{} has {}. --process chooses one.", capture.path, first_few(programs)));
    }
    return std::move(reader_);
  }

 private:
  static constexpr std::size_t most_streams = 10'000;

  [[nodiscard]] std::optional<Nanoseconds> in_ms(CsvReader::Column column) const { return sheet_.time(column, 1e6); }

  StreamId stream_of_row() {
    const std::string program = sheet_.text(program_);
    const std::int64_t pid = pid_ ? sheet_.whole(pid_) : 0;
    const auto [entry, is_new] = streams_.try_emplace({program, pid, lower_case(sheet_.cell(swap_chain_))});
    if (streams_.size() > most_streams) sheet_.refuse("frametap reads at most 10,000 swap chains.");
    if (is_new) entry->second = reader_->add_stream(fmt::format("{} #{}", program, streams_.size()), program, pid);
    ++programs_[program];
    return entry->second;
  }

  /// Each release has its own column for when a frame was.
  [[nodiscard]] std::optional<Nanoseconds> end_of_frame(Nanoseconds length) const {
    if (seconds_) return sheet_.time(seconds_, 1e9);
    if (milliseconds_) return in_ms(milliseconds_);
    const std::optional<Nanoseconds> start = start_ ? in_ms(start_) : sheet_.time(start_in_seconds_, 1e9);
    return start ? std::optional(*start + length) : std::nullopt;
  }

  [[nodiscard]] bool generates_frames(StreamId stream) {
    const std::string type = lower_case(sheet_.cell(frame_type_));
    if (type.find("fg") != std::string::npos || type.find("afmf") != std::string::npos) generating_.insert(stream);
    return sheet_.number(multiplier_) > 1 || generating_.contains(stream);
  }

  void add_row() {
    const std::optional<Nanoseconds> busy = in_ms(cpu_busy_), wait = in_ms(cpu_wait_);
    std::optional<Nanoseconds> time = in_ms(frame_time_);
    if (!frame_time_ && busy && wait) time = *busy + *wait;
    if (!time) return void(++untimed_);
    if (*time < Nanoseconds{}) sheet_.refuse("the frame time is negative.");
    const bool lacks_chain = sheet_.cell(swap_chain_).empty();
    has_chains_ = has_chains_ || !lacks_chain;
    if ((has_chains_ && lacks_chain) || (program_ && sheet_.cell(program_) == "0"))
      sheet_.refuse("it is of no swap chain. If it is a row of totals, remove it.");
    if (reader_->held.progress.end > std::chrono::years(1))
      sheet_.refuse("the frame times add up to more than a year.");

    std::optional<Nanoseconds> latency = in_ms(until_displayed_);
    // This one counts from the start of the frame, and not from the present.
    if (const auto from_start = in_ms(display_latency_); !until_displayed_ && from_start && busy)
      latency = *from_start - *busy;
    // A frame that was never shown has 0 in the older releases.
    if (latency <= Nanoseconds{}) latency.reset();

    const StreamId stream = stream_of_row();
    std::optional<Nanoseconds> end = end_of_frame(*time);
    if (const auto shown_for = generates_frames(stream) ? in_ms(on_screen_) : std::nullopt; shown_for > Nanoseconds{}) {
      ++generated_;
      time = shown_for;
      if (!reader_->held.streams[stream].presents.empty()) end.reset();
    }
    reader_->add_frame(stream, time.value_or(Nanoseconds{}), end);
    LoggedFrames& logged = reader_->held.streams[stream].logged;
    constexpr Nanoseconds not_measured{-1};
    logged.cpu.push_back(busy.value_or(not_measured));
    logged.gpu.push_back(in_ms(gpu_busy_).value_or(not_measured));
    logged.present_wait.push_back(wait.value_or(not_measured));
    logged.display_latency.push_back(latency.value_or(not_measured));
  }

  CsvReader& sheet_;
  CsvReader::Column program_, pid_, swap_chain_, seconds_, milliseconds_, start_, start_in_seconds_, multiplier_,
      frame_type_, on_screen_, frame_time_, cpu_busy_, cpu_wait_, gpu_busy_, until_displayed_, display_latency_;
  std::unique_ptr<HeldCapture> reader_ = std::make_unique<HeldCapture>(sheet_.path(), Provenance{"PresentMon"});
  std::map<std::tuple<std::string, std::int64_t, std::string>, StreamId> streams_;
  std::map<std::string, std::uint64_t> programs_;
  std::set<StreamId> generating_;
  std::uint64_t generated_ = 0;
  std::uint64_t untimed_ = 0;
  bool has_chains_ = false;
};

}  // namespace

const SheetFormat presentmon{
    [](const text::Header& header) {
      return (header.keys.size() > 1 && header.find({"swapchainaddress", "msbetweenpresents"})) ||
             (header.find({"application"}) && header.find({"frametime", "cpubusy"}));
    },
    [](CsvReader& sheet) { return PresentRows(sheet).read(); }};

}  // namespace frametap::sheets
