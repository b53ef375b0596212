#include "launch/inheritance.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace frametap::inline launch {
namespace {

/// Not open unless we are in its foreground: from the background, its modes are somebody else's.
Descriptor own_terminal() {
  Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK));
  return terminal.is_open() && tcgetpgrp(terminal.get()) == getpgrp() ? std::move(terminal) : Descriptor();
}

}  // namespace

void let_go_of_inherited_descriptors() {
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end; entry.increment(error)) {
    const auto number = static_cast<int>(parse_integer(entry->path().filename().string()).value_or(-1));
    // All of frametap's own close on exec.
    if (number != STDERR_FILENO && fcntl(number, F_GETFD) == 0) dup2(nothing.get(), number);
  }
}

TerminalModes::TerminalModes() {
  if (termios modes{}; tcgetattr(own_terminal().get(), &modes) == 0) modes_ = modes;
}

void TerminalModes::restore() const {
  if (modes_) tcsetattr(own_terminal().get(), TCSANOW, &*modes_);
}

}  // namespace frametap::inline launch
