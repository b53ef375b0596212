// What frametap was started with on the app's behalf: its descriptors and its terminal.
#pragma once

#include <termios.h>

#include <optional>

namespace frametap::inline launch {

/// Closes our copies of the app's descriptors, all but standard error, so that a reader sees the end of a pipe when the
/// app closes it.
void let_go_of_inherited_descriptors();

/// A shell puts the terminal's modes back when a signal kills a program. It sees only frametap, which exits normally.
class TerminalModes {
 public:
  TerminalModes();
  void restore() const;

 private:
  std::optional<termios> modes_;
};

}  // namespace frametap::inline launch
