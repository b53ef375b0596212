// The sources of an app that runs under the recorder.
#pragma once

#include "collect/collector.h"
#include "collect/sources/calls/call_log.h"
#include "collect/sources/hang_watch.h"
#include "collect/sources/libraries/compute_log.h"
#include "collect/sources/stacks/stack_log.h"
#include "collect/sources/tracy/clients.h"
#include "live/server.h"

namespace frametap::inline collect {

/// Those that the rest of a recording talks to.
struct AppSources {
  CallLog& calls;
  TracyClients& tracy;
  HangWatch& hangs;
  ThreadStates& states;
  ComputeLog& compute;
  StackLog* stacks;             ///< Null if none are taken.
  live::Server::Answer answer;  ///< For a client of the live socket.
};

AppSources add_app_sources(Collector& collector, CallLog::Setup calls, wire::StateSource state_source,
                           std::optional<ContextSwitches> switches, StackLog::Setup sampling = {});

}  // namespace frametap::inline collect
