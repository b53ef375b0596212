#include "jobs/output_file.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <mutex>

#include <sys/stat.h>
#include "base/error.h"
#include "base/message.h"
#include "base/output_files.h"
#include "jobs/destination.h"

namespace frametap::inline jobs {

namespace fs = std::filesystem;

namespace {

/// A hidden file beside the real one. It is removed unless it has been renamed, even if a signal ends the program.
class Draft {
 public:
  explicit Draft(const fs::path& real) : path_(real.parent_path() / fmt::format(".frametap-{}.part", getpid())) {
    remove_file(path_);
    current = path_.c_str();
    struct sigaction clean_up {};
    clean_up.sa_flags = SA_RESETHAND;
    clean_up.sa_handler = [](int signal) {
      unlink(current);
      std::raise(signal);
    };
    for (std::size_t i = 0; i < fatal_signals.size(); ++i) {
      sigaction(fatal_signals[i], nullptr, &before_[i]);
      if (before_[i].sa_handler == SIG_DFL) sigaction(fatal_signals[i], &clean_up, nullptr);
    }
    // A write past `ulimit -f` then fails, with a message.
    std::signal(SIGXFSZ, SIG_IGN);
  }
  ~Draft() {
    remove_file(path_);
    for (std::size_t i = 0; i < fatal_signals.size(); ++i) sigaction(fatal_signals[i], &before_[i], nullptr);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  static constexpr std::array fatal_signals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ, SIGXCPU};
  static inline const char* volatile current = nullptr;

  std::string path_;
  std::array<struct sigaction, fatal_signals.size()> before_{};
};

void write_to(Destination destination, const std::function<void(std::FILE*)>& write) {
  write(destination.stream());
  destination.close();
}

}  // namespace

std::string beside(const std::string& input, const std::string& extension) {
  std::error_code ignored;
  fs::path base = fs::path(input).lexically_normal();
  if (fs::is_directory(base, ignored))
    return (base.has_filename() ? base : base.parent_path()).string() + "." + extension;
  if (base.extension() == ".gz") base.replace_extension();
  // An export of the same type must not take its input's name.
  return base.replace_extension(fs::path(input).extension() == "." + extension ? "frametap." + extension : extension);
}

void check_output(const OutputChoice& output, const std::vector<std::string>& inputs, bool is_text) {
  const std::string& path = output.path;
  std::error_code error;
  if (path == "-") {
    if (!is_text && isatty(STDOUT_FILENO) != 0) fail("that type is not text. Name a file with -o.");
    return;
  }
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, path, error)) fail("{} is the file to be read. Name another with -o.", path);
  }
  if (fs::is_directory(path, error)) fail("{} is a folder. Name a file with -o.", path);
  if (!output.overwrite && fs::is_regular_file(path, error) && !fs::is_empty(path, error))
    fail("{} exists. Add --force-overwrite to replace it.", path);
}

void write_output(const OutputChoice& choice, const std::function<void(std::FILE*)>& write) {
  const std::string& output = choice.path;
  if (output == "-") {
    write(stdout);
    return check_written(stdout, "the output");
  }
  std::error_code error;
  // Under sudo, a link is not resolved here, with root's rights. It is written through, as a device is.
  const bool is_link_to_file = !sudo_caller() && fs::is_symlink(output, error) && fs::is_regular_file(output, error) &&
                               !output.starts_with("/dev/") && !output.starts_with("/proc/");
  const fs::path real = is_link_to_file ? fs::canonical(output) : fs::path(output);
  const fs::file_status status = fs::symlink_status(real, error);
  // A device or a pipe cannot be replaced, and nor can a file in a folder that is closed to us.
  if ((fs::exists(status) && !fs::is_regular_file(status)) ||
      access(fs::absolute(real).parent_path().c_str(), W_OK) != 0) {
    write_to(Destination::file(output, true), write);
  } else {
    // There is one draft at a time, since its name and its handlers of signals are those of the process.
    static std::recursive_mutex one_draft;
    const std::lock_guard lock(one_draft);
    const Draft draft(real);
    write_to(Destination::file(draft.path(), false, output), [&](std::FILE* out) {
      if (fs::exists(status)) fchmod(fileno(out), static_cast<mode_t>(status.permissions() & fs::perms::all));
      write(out);
    });
    if (const int failure = rename_file(draft.path(), real))
      fail("cannot write {}: {}.", output, describe_errno(failure));
  }
  if (!choice.quiet) say("wrote " + output);
}

}  // namespace frametap::inline jobs
