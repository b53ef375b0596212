#include "check/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>
#include "base/scratch.h"
#include "base/text.h"
#include "check/protocol.h"
#include "check/worker.h"
#include "import/registry.h"
#include "launch/environment.h"

namespace frametap::inline check {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr Nanoseconds least_patience = 2s;
/// A worker that had to be killed may be stuck in the kernel. Any other is only slow, on a busy machine.
constexpr Nanoseconds time_to_die = 1s, time_to_finish = 10s;

/// What starts this program again. The portable archive runs it through a dynamic linker of its own, which is then the
/// process's file, and has its arguments before the command's name.
std::vector<std::string> own_command() {
  std::error_code error;
  std::vector<std::string> command = {std::filesystem::read_symlink("/proc/self/exe", error)};
  if (error) fail("cannot find frametap's own program through /proc/self/exe: {}. Mount /proc.", error.message());
  std::ifstream words("/proc/self/cmdline");
  std::string word;
  std::getline(words, word, '\0');
  while (std::getline(words, word, '\0') && word != "check") {
    // This flag hides LD_LIBRARY_PATH, through which a recorder with a space in its path is found.
    if (command.back() == "--library-path") word += ':' + std::filesystem::path(find_recorder()).parent_path().string();
    command.push_back(word);
  }
  return command;
}

/// A file for `profile` to write. Its name is needed only until that has opened it.
class CaptureName {
 public:
  explicit CaptureName(Descriptor& file) {
    file = Descriptor(mkostemps(path_.data(), sizeof ".ftap" - 1, O_CLOEXEC));
    if (!file.is_open()) fail_for_scratch(describe_errno(errno));
  }
  ~CaptureName() { unlink(path_.c_str()); }
  CaptureName(const CaptureName&) = delete;
  CaptureName& operator=(const CaptureName&) = delete;

  [[nodiscard]] std::string as_flag() const { return "--output=" + join(split(path_, '%'), "%%"); }

 private:
  std::string path_ = scratch_folder() + "/frametap-check-XXXXXX.ftap";
};

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace

Session::Session(const Subject& subject, Kind kind, Deadline deadline)
    : subject_(subject), deadline_(deadline), log_(scratch_file()) {
  const std::vector<std::string> self = own_command();
  std::vector<std::string> command = self;
  std::optional<CaptureName> name;
  if (kind == Kind::profiled) {
    name.emplace(capture_);
    command.insert(command.end(), {"profile", "--force-overwrite=true", "--wait=primary", name->as_flag()});
    if (subject.api == Api::cuda) command.emplace_back("--trace=+cuda");
    command.insert(command.end(), self.begin(), self.end());
  }
  command.emplace_back(worker_flag);
  start(command);
  try {
    worker_ = next_message().at("pid").get<pid_t>();
  } catch (const Setback& setback) {
    if (setback.kind == Setback::Kind::out_of_time) throw;
    fail("cannot run the checks' workloads under `frametap profile`, which said:\n{}", read_small_file(path_of(log_)));
  }
}

Session::~Session() { end(); }

void Session::start(const std::vector<std::string>& command) {
  Environment environment = Environment::of_this_process();
  for (const auto& [name, value] : subject_.variables) environment.set(name, value);
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment.entries());
  int ends[2] = {-1, -1};
  const bool has_socket = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
  socket_ = Descriptor(ends[0]);
  const Descriptor workers_end(ends[1]);
  child_ = has_socket ? fork() : -1;
  if (child_ < 0) fail("cannot start a process for the checks: {}.", describe_errno(errno));
  if (child_ > 0) return;

  // Other threads may hold locks, so the child makes only system calls.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(log_.get(), STDOUT_FILENO);
  dup2(log_.get(), STDERR_FILENO);
  dup2(workers_end.get(), worker_socket);
  fcntl(worker_socket, F_SETFD, 0);
  execve(arguments[0], arguments.data(), variables.data());
  _exit(127);
}

nlohmann::json Session::next_message() {
  const Deadline began = SteadyClock::now();
  for (pollfd events{socket_.get(), POLLIN, 0}; poll(&events, 1, 50) <= 0;) {
    const Deadline now = SteadyClock::now();
    if (now - began < patience_ && now < deadline_) continue;
    end();
    if (now - began < patience_) throw Setback{Setback::Kind::out_of_time};
    throw Setback{Setback::Kind::hung, fmt::format("the driver hung for {:.0f} s", to_seconds(patience_))};
  }
  nlohmann::json message = receive_message(socket_.get());
  if (message.is_object()) return message;
  busy_worker_ = -1;
  throw Setback{Setback::Kind::failed, end()};
}

nlohmann::json Session::ask(const nlohmann::json& request) {
  send_message(socket_.get(), request);
  busy_worker_ = worker_;
  nlohmann::json answer;
  while (answer.empty()) {
    if (SteadyClock::now() >= deadline_) throw Setback{Setback::Kind::out_of_time};
    answer = next_message();
  }
  busy_worker_ = -1;
  if (answer.contains("unable")) throw Setback{Setback::Kind::unable, answer["unable"].get<std::string>()};
  if (answer.contains("failed")) throw Setback{Setback::Kind::failed, answer["failed"].get<std::string>()};
  return answer.at("done");
}

std::int64_t Session::open(bool has_window, Nanoseconds patience, std::optional<std::int64_t> units) {
  nlohmann::json request = {{"open", RendererChoice{subject_.place, has_window, subject_.unique_name}},
                            {"api", info(subject_.api).name}};
  if (units) request["units"] = *units;
  patience_ = patience;
  const Deadline began = SteadyClock::now();
  const auto used = ask(request).get<std::int64_t>();
  patience_ = std::max<Nanoseconds>(least_patience, 3 * (SteadyClock::now() - began));
  return used;
}

Observed Session::run(const Check& check) { return ask({{"run", check.name}}).get<Observed>(); }

std::string Session::end() {
  if (child_ < 0) return "";
  // An idle worker ends when its socket does. `profile` outlives it, and completes the capture.
  if (busy_worker_ > 0) kill(busy_worker_, SIGKILL);
  shutdown(socket_.get(), SHUT_RDWR);
  const pid_t child = std::exchange(child_, -1);
  int status = 0;
  const Deadline limit = SteadyClock::now() + (busy_worker_ > 0 ? time_to_die : time_to_finish);
  while (waitpid(child, &status, WNOHANG) == 0) {
    usleep(2000);
    if (SteadyClock::now() < limit) continue;
    kill(child, SIGKILL);
    return "the driver's process did not end";
  }
  // `profile` passes a signal on as a shell does.
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
  return signal > 0 && signal < NSIG ? fmt::format("the driver crashed ({})", strsignal(signal))
                                     : "the driver ended the process";
}

std::unique_ptr<CaptureReader> Session::finish() {
  end();
  return open_capture(path_of(capture_));
}

}  // namespace frametap::inline check
