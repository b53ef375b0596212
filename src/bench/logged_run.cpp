#include "bench/logged_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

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

constexpr auto time_to_stop = 3s;
constexpr auto time_to_finish_capture = 20s;

[[noreturn]] void be_recording(const Plan& plan, const Descriptor& log, const std::function<int()>& record) {
  int status = 125;
  try {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    dup2(nothing.get(), STDIN_FILENO);
    dup2(log.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
    std::filesystem::current_path(plan.cwd);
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
    const std::uint64_t frames = frames_so_far();
    const std::string line = fmt::format("{}: {:.0f} s, {}", title_, to_seconds(elapsed),
                                         frames > 0 ? counted(frames, "frame") : "no frame yet");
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
  bool is_shown_ =
      isatty(STDERR_FILENO) != 0 && std::getenv("TERM") != nullptr && std::string_view(std::getenv("TERM")) != "dumb";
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

RunEnding run_logged(const Plan& plan, const Descriptor& log, const std::string& title,
                     const std::function<int()>& record) {
  Signals signals;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) fail("cannot start {}: {}.", plan.name, describe_errno(errno));
  if (child == 0) signals.restore(), be_recording(plan, log, record);

  RunEnding ending;
  ProgressLine progress(title, child);
  const Clock::time_point start = Clock::now();
  std::optional<Clock::time_point> told_to_stop;
  int status = 0;
  for (;;) {
    pollfd events{signals.descriptor().get(), POLLIN, 0};
    poll(&events, 1, 250);
    const bool is_over = waitpid(child, &status, WNOHANG) == child;
    const Clock::time_point now = Clock::now();
    while (const std::optional<Signals::Received> signal = signals.next()) {
      if (signal->number != SIGINT && signal->number != SIGTERM && signal->number != SIGHUP &&
          signal->number != SIGQUIT)
        continue;
      if (!signal->from_terminal && !is_over) kill(child, signal->number);
      ending.interruption = signal->number;
      told_to_stop = told_to_stop.value_or(now);
    }
    if (is_over) break;
    if (!told_to_stop && plan.timeout > 0ns && now - start >= plan.timeout) {
      kill(child, SIGTERM);
      ending.timed_out = true;
      told_to_stop = now;
    }
    if (told_to_stop && now - *told_to_stop > time_to_stop) kill_app_of(child);
    if (told_to_stop && now - *told_to_stop > time_to_finish_capture) kill(child, SIGKILL);
    progress.show(now - start);
  }
  ending.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return ending;
}

}  // namespace frametap::inline bench
