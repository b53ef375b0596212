// Tells whether a signal was sent to frametap alone or to its whole process group. The signal itself does not say.
//
// The witness is another process in the group, which blocks the same signals. One that was sent to the group is pending
// there too. It runs cat, so that a user who signals frametap by its name or its file does not hit the witness as well.
#pragma once

#include <sys/types.h>

#include "base/file.h"

namespace frametap::inline launch {

class GroupWitness {
 public:
  /// The signals must be blocked already. Where there is no cat, it sees none.
  GroupWitness();
  ~GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// A bit for each signal that it has been sent, from bit 0 for signal 1.
  [[nodiscard]] std::uint64_t signals() const;
  /// For when it has ended and been waited for.
  void forget() { pid_ = -1; }

 private:
  pid_t pid_ = -1;
  Descriptor input_;  ///< It ends when this is closed, even if frametap is killed.
};

}  // namespace frametap::inline launch
