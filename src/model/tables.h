// All the tables of a capture, besides its spans and its frames.
#pragma once

#include <tuple>
#include <variant>
#include <vector>

#include "model/arguments.h"
#include "model/counts.h"
#include "model/measures.h"
#include "model/sensors.h"
#include "model/stacks.h"
#include "model/waits.h"

namespace frametap::inline model {

template <class... Rows>
struct TableList {
  using AnyRow = std::variant<const Rows*...>;
  using AnyRows = std::variant<std::vector<Rows>*...>;
  template <template <class...> class Holder>
  using Each = std::tuple<Holder<Rows>...>;
  template <class... More>
  using With = TableList<Rows..., More...>;

  /// Calls `visit.operator()<Row>()` for each table.
  static void for_each(auto visit) { (visit.template operator()<Rows>(), ...); }
};

/// Those whose rows have a time and, but for the sensors, a thread.
using EventTables =
    TableList<GpuWork, StateSpan, CounterSample, Message, CallArguments, GpuOperation, MpiCall, RangeHandover,
              PageFaults, QueuedPacket, StackSample, Wait, CallObject, GpuDraws, SensorSample, Upload>;
using AllTables = EventTables::With<CodeModule, CodeAddress, CodeName, StackNode, InstructionCount>;

}  // namespace frametap::inline model
