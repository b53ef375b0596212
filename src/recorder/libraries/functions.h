// The functions of the other libraries that are known by name. codegen/library_functions.py lists them.
#pragma once

#include <cstdint>
#include <iterator>

#include "wire/libraries.h"

namespace frametap::recorder {

/// What the recorder does around a call, besides timing it.
enum class LibraryUse : std::uint8_t {
  none,
  tool,    ///< A runtime calls it to start its profiler. There is no function behind it.
  lookup,  ///< It hands out other functions.
  start,
  request,
  // OpenCL.
  create_queue,
  create_queue_with_list,
  queue_info,
  event_info,
  event_times,
  wait,
  release,  ///< What it does or says depends on who holds references.
  kernel,
  command,
  // MPI.
  message,
  broadcast,
  reduce,
  gather,
  scatter,
  exchange,
  // OpenMP. The last two are for the app's own functions, which its runtime is given to call.
  parallel,
  new_task,
  task_loop,
  barrier,
  task_wait,
  implicit_task,
  task,
};

struct LibraryFunction {
  /// Of the arguments, from 0. It is -1 for one that the function lacks.
  struct Places {
    std::int8_t subject;  ///< OpenCL's event or name, or MPI's status.
    std::int8_t count, type, other_count, other_type, peer, tag, comm, error;
    bool is_fortran;
  };

  wire::Library library;
  LibraryUse use = LibraryUse::none;
  std::uint16_t symbol = 0, name = 0, source = 0;  ///< In `library_texts`.
  Places places{};
};

#include "library_table.inc"

inline constexpr std::uint32_t library_function_count = std::size(library_functions);

}  // namespace frametap::recorder
