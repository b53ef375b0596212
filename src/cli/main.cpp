#include <fcntl.h>
#include <unistd.h>

#include <exception>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "check/worker.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "jobs/destination.h"

namespace frametap::inline cli {
namespace {

constexpr const Command* commands[] = {&profile_command, &stats_command,   &compare_command, &bench_command,
                                       &bisect_command,  &history_command, &report_command,  &export_command,
                                       &query_command,   &top_command,     &save_command,    &info_command,
                                       &check_command};
constexpr int wrong_usage = 2;

std::string usage() {
  std::string text =
      "frametap: a frame profiler for unmodified OpenGL, EGL and Vulkan programs.\n\nUsage: frametap COMMAND "
      "[OPTIONS]\n\nCommands:\n";
  for (const Command* command : commands) text += fmt::format("  {:10}{}\n", command->name, command->purpose);
  return text + R"(
Examples:
  frametap profile glmark2-es2 -b build:nframes=100
  frametap stats report1.ftap
  frametap compare report1.ftap report2.ftap
  frametap profile --help
)";
}

/// If a standard descriptor is closed, a file of ours would take its number, and messages would land in that file.
/// The stand-ins close on exec, so the app finds what it would have found.
void occupy_closed_standard_descriptors() {
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

void complete(std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  std::vector<std::string> names;
  for (const Command* command : commands) {
    names.emplace_back(command->name);
    if (words.size() == 1 || command->name != words[0]) continue;
    words[0] = completion_flag;
    try {
      command->run(words);
    } catch (const std::exception&) {
      // A mistake earlier in the line is told of when the line is run.
    }
    return;
  }
  if (words.back().starts_with('-')) names = {"--help", "--version"};
  print_choices(one_of(names), words.back());
}

int run(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    std::fputs(usage().c_str(), stderr);
    return wrong_usage;
  }
  if (arguments[0] == completion_flag) return complete({arguments.begin() + 1, arguments.end()}), 0;
  if (arguments[0] == worker_flag) be_check_worker();
  const bool wants_help = arguments[0] == "--help" || arguments[0] == "-h" || arguments[0] == "help";
  if (wants_help && arguments.size() > 1) {
    arguments = {arguments[1], "--help"};
  } else if (wants_help || arguments[0] == "--version") {
    std::fputs(wants_help ? usage().c_str() : "frametap " FRAMETAP_VERSION "\n", stdout);
    if (std::fflush(stdout) == 0) return 0;
    say(fmt::format("cannot write the output: {}.", describe_errno(errno)));
    return wrong_usage;
  }

  std::vector<std::string> known = {"--help", "--version"};
  for (const Command* command : commands) {
    known.emplace_back(command->name);
    if (command->name != arguments[0]) continue;
    try {
      const int status = command->run({arguments.begin() + 1, arguments.end()});
      check_written(stdout, "the output");
      return status;
    } catch (const std::bad_alloc&) {
      say(
          fmt::format("`frametap {}` ran out of memory. It takes about 100 MB for each million frames. Raise `ulimit "
                      "-v`, or record a shorter window.",
                      shell_line(arguments)));
    } catch (const std::exception& error) {
      say(error.what());
    }
    return command->failure_status;
  }
  std::string hint = suggestion(arguments[0], known);
  if (hint.empty() && !arguments[0].starts_with('-')) {
    hint = fmt::format(" Did you mean `frametap {} {}`?",
                       arguments[0].ends_with(".ftap") || arguments[0].ends_with(".tracy") ? "stats" : "profile",
                       shell_line(arguments));
  }
  say(fmt::format("there is no command '{}'.{} `frametap --help` lists them.", arguments[0], hint));
  return wrong_usage;
}

}  // namespace
}  // namespace frametap::inline cli

int main(int argc, char** argv) {
  frametap::occupy_closed_standard_descriptors();
  return frametap::run({argv + 1, argv + argc});
}
