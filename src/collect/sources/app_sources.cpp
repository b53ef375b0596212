#include "collect/sources/app_sources.h"

#include "collect/sources/display/display_log.h"
#include "collect/sources/gpu/gpu_log.h"
#include "collect/sources/libraries/camera_log.h"
#include "collect/sources/libraries/mpi_log.h"
#include "collect/sources/memory/memory_log.h"
#include "collect/sources/scheduler/stop_log.h"
#include "collect/sources/waits/wait_log.h"
#include "live/answers.h"

namespace frametap::inline collect {

AppSources add_app_sources(Collector& collector, CallLog::Setup calls, wire::StateSource state_source,
                           std::optional<ContextSwitches> switches, StackLog::Setup sampling) {
  Target& target = collector.target();
  wire::Header& header = calls.header;
  auto states = std::make_unique<ThreadStates>(target, state_source, std::move(switches));
  // A stop is looked for before the records are taken. The other sources are polled after they have had the notes.
  collector.add(std::make_unique<StopLog>(target));
  CallLog& log = collector.add(std::make_unique<CallLog>(target, collector.sources(), *states, std::move(calls)));
  TracyClients& tracy = collector.add(std::make_unique<TracyClients>(target, header.tracy));
  ThreadStates& followed = collector.add(std::move(states));
  StackLog* stacks =
      target.settings.sample_period != 0
          ? &collector.add(std::make_unique<StackLog>(target, header, log, followed, std::move(sampling)))
          : nullptr;
  WaitLog& waits = collector.add(std::make_unique<WaitLog>(target, followed));
  auto objects = std::make_unique<ObjectLog>(target);
  const GpuLog& gpu = collector.add(std::make_unique<GpuLog>(target, *objects));
  collector.add(std::move(objects));
  collector.add(std::make_unique<DisplayLog>(target, header));
  ComputeLog& compute = collector.add(std::make_unique<ComputeLog>(target, header, log.annotations()));
  collector.add(std::make_unique<MpiLog>(target));
  collector.add(std::make_unique<CameraLog>(target));
  MemoryLog& memory = collector.add(std::make_unique<MemoryLog>(target));
  HangWatch& hangs = collector.add(std::make_unique<HangWatch>(target, log, waits));
  return {log,
          tracy,
          hangs,
          followed,
          compute,
          stacks,
          [&target, &gpu, &memory, stacks](std::string_view request, pid_t sender) {
            return live::answer(request, sender,
                                {target.recent, target.now(), std::bind_front(&GpuLog::text_of, &gpu),
                                 std::bind_front(&MemoryLog::current, &memory), [stacks] {
                                   return stacks != nullptr ? stacks->hottest_functions()
                                                            : std::vector<live::HotFunction>();
                                 }});
          }};
}

}  // namespace frametap::inline collect
