#include "bench/logged_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include <map>
#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "launch/signals.h"
#include "live/client.h"
#include "system/process_tree.h"

namespace frametap::inline bench {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int cannot_record = 125;
constexpr auto time_to_stop = 3s;
constexpr auto time_to_finish_capture = 20s;

[[noreturn]] void be_recording(const Plan& plan, const Descriptor& log, const std::function<int()>& record) {
  int status = cannot_record;
  try {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    dup2(nothing.get(), STDIN_FILENO);
    dup2(log.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
    std::filesystem::current_path(plan.cwd);
    for (const auto& [name, value] : plan.inherited) setenv(name.c_str(), value.c_str(), 1);
    setenv("PWD", plan.cwd.c_str(), 1);
    status = record();
  } catch (const std::exception& error) {
    say(error.what());
  }
  std::fflush(nullptr);
  _exit(status);
}

class ProgressLine {
 public:
  ProgressLine(std::string title, pid_t recording) : title_(std::move(title)), recording_(recording) {}
  ~ProgressLine() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
  }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(Nanoseconds elapsed) {
    if (!is_shown_) return;
    std::string line = fmt::format("{}: {:.0f} s", title_, to_seconds(elapsed));
    if (recording_ != 0) line += ", " + (frames_so_far() > 0 ? counted(frames_, "frame") : "no frame yet");
    std::fputs(fmt::format("\r{}\033[K", first_cells(printable(line), 79)).c_str(), stderr);
  }

 private:
  std::uint64_t frames_so_far() {
    try {
      if (!client_) client_.emplace(recording_);
      const auto answer = nlohmann::json::parse(client_->ask(R"({"ask": "streams"})").value_or("{}"));
      for (const auto& stream : answer.value("streams", nlohmann::json::array()))
        frames_ = std::max(frames_, stream.value("frames", frames_));
    } catch (const std::exception&) {
      // It is not listening yet, or no longer.
      client_.reset();
    }
    return frames_;
  }

  std::string title_;
  pid_t recording_;
  bool is_shown_ = shows_progress();
  std::optional<live::Client> client_;
  std::uint64_t frames_ = 0;
};

/// The recording itself is spared, so that it can finish the capture.
void kill_app_of(pid_t recording) {
  for (const RunningProcess& process : descendants()) {
    const std::vector<pid_t> line = ancestry(process.pid);
    if (process.pid != recording && std::ranges::find(line, recording) != line.end()) kill(process.pid, SIGKILL);
  }
}

}  // namespace

bool shows_progress() {
  return isatty(STDERR_FILENO) != 0 && std::getenv("TERM") != nullptr &&
         std::string_view(std::getenv("TERM")) != "dumb";
}

std::vector<RunEnding> run_logged(std::vector<LoggedRun> runs, Nanoseconds timeout, const std::string& title,
                                  Interrupts& interrupts) {
  interrupts.check();
  std::fflush(nullptr);
  std::map<pid_t, std::size_t> running;
  std::vector<RunEnding> endings(runs.size(), {cannot_record});
  for (LoggedRun& run : runs) {
    const pid_t child = fork();
    if (child == 0) {
      const LoggedRun own = std::move(run);
      runs.clear();
      interrupts.signals().restore();
      be_recording(*own.plan, own.log, own.record);
    }
    if (child < 0) say(fmt::format("cannot start {}: {}.", run.plan->name, describe_errno(errno)));
    if (child > 0) running[child] = static_cast<std::size_t>(&run - runs.data());
  }
  runs.clear();

  // A recording that waits for its turn does not answer.
  ProgressLine progress(title, endings.size() == 1 && !running.empty() ? running.begin()->first : 0);
  const Clock::time_point start = Clock::now();
  std::optional<Clock::time_point> told_to_stop;
  int interruption = 0;
  while (!running.empty()) {
    pollfd events{interrupts.signals().descriptor().get(), POLLIN, 0};
    poll(&events, 1, 250);
    const Clock::time_point now = Clock::now();
    while (const std::optional<Signals::Received> signal = interrupts.next()) {
      for (const auto& [child, index] : running) {
        if (!signal->from_terminal) kill(child, signal->number);
      }
      interruption = signal->number;
      told_to_stop = told_to_stop.value_or(now);
    }
    std::erase_if(running, [&](const auto& each) {
      int status = 0;
      if (waitpid(each.first, &status, WNOHANG) != each.first) return false;
      endings[each.second].exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
      return true;
    });
    const bool is_late = !told_to_stop && timeout > 0ns && now - start >= timeout;
    if (is_late) told_to_stop = now;
    for (const auto& [child, index] : running) {
      if (is_late) kill(child, SIGTERM), endings[index].timed_out = true;
      if (told_to_stop && now - *told_to_stop > time_to_stop) kill_app_of(child);
      if (told_to_stop && now - *told_to_stop > time_to_finish_capture) kill(child, SIGKILL);
    }
    if (!running.empty()) progress.show(now - start);
  }
  if (interruption != 0) throw Interrupted{interruption};
  return endings;
}

}  // namespace frametap::inline bench
