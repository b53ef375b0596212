// Finds what grew in a slow frame, against a normal one.
#pragma once

#include "analysis/frames/frame_profile.h"

namespace frametap::inline analysis {

struct Cause {
  enum class Kind { call, app_code, gpu_work, preempted, stopped };

  Kind kind = Kind::app_code;
  NameId name = no_name;  ///< The call, or the GPU's range or call. For app code, the range that it was in, if any.
  Nanoseconds growth{};

  NameId call = no_name;     ///< The call that grew most, whatever the kind, or no_name if that was app code.
  NameId range = no_name;    ///< The innermost CPU range that grew with it.
  NameId os_call = no_name;  ///< The OS call that took most of the growth inside `call`.
  bool waited_for_gpu = false;
  bool waited_for_producer = false;
  /// A graphics call that normal frames do not make. Drivers put its work off, as they do a new shader's to its first
  /// draw.
  NameId new_call = no_name;

  /// Where the GPU's work came from, if the frame waited for that.
  struct Issuers {
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::int64_t heaviest = 0;
    Nanoseconds most{};     ///< The heaviest's work.
    bool is_queue = false;  ///< No one frame has half of it.
    NameId work = no_name;  ///< In a queue, the GPU's range or call that has most of it.
  };
  Issuers issuers;
};

/// `normal` adds up any number of frames. `is_paced` says that a display rounds frames up to its refreshes.
/// `trusts_gpu_ranges` is false where their times mean little.
Cause find_cause(const Capture& capture, const FrameProfile& slow, const FrameProfile& normal, bool is_paced,
                 bool trusts_gpu_ranges);

}  // namespace frametap::inline analysis
