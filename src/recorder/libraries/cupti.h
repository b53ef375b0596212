// CUDA through CUPTI, which the user's machine provides. The driver starts it, by way of CUDA_INJECTION64_PATH.
#pragma once

#include "recorder/libraries/call.h"
#include "recorder/libraries/cupti_layout.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {

struct Cupti {
  Module library;
  void* subscriber = nullptr;

  /// Returns CUPTI's result, or -1 if this release lacks the function.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    return call_in_library(library.definition(name), arguments...);
  }
};

using CuptiCallback = void(void* user, int domain, unsigned id, const cupti::Callback* data);

/// Finds a CUPTI that works with this driver, and subscribes. If there is none, it tells the collector why.
std::optional<Cupti> subscribe_to_cupti(CuptiCallback* callback);

/// Has the GPU's work recorded, and handed over ten times a second. Returns CUPTI's result.
int start_cupti_records(const Cupti& subscribed);
/// It can be asked for only between the start of the driver and its first context.
void record_unified_memory();
/// For a process that is ending. It may be called from a signal handler.
void flush_cupti_records();

/// Stores one of CUPTI's records. `to_monotonic` is for a release whose times are the wall clock's.
void store_cupti_record(const std::uint8_t* record, std::int64_t (*to_monotonic)(std::int64_t end));

}  // namespace frametap::recorder
