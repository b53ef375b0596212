// The flags of profile that confine the recording to an NVTX range.
#pragma once

#include "cli/flags.h"
#include "collect/recording.h"

namespace frametap::inline cli {

class CaptureRangeFlags {
 public:
  explicit CaptureRangeFlags(Flags& flags);

  /// After parsing. Adds the flags that have no effect to `ignored`.
  void apply(RecordingOptions& options, std::vector<std::string>& ignored) const;

 private:
  std::string trigger_;
  std::string range_;
  std::string end_ = "stop-shutdown";
};

}  // namespace frametap::inline cli
