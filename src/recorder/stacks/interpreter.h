// Tells the collector of the process's Python interpreter, and reads the calling thread's Python frames.
#pragma once

#include "recorder/loader/modules.h"
#include "wire/python_frames.h"

namespace frametap::recorder {

/// `module` may be an interpreter that is starting.
void look_for_interpreter(const Module& module);

/// For the child of a fork.
void announce_interpreter();

/// Around a dlclose, which may take the interpreter away.
class InterpreterHidden {
 public:
  InterpreterHidden();
  ~InterpreterHidden();
  InterpreterHidden(const InterpreterHidden&) = delete;
  InterpreterHidden& operator=(const InterpreterHidden&) = delete;
};

/// As wire::walk_python_frames, but the frames are described. It is safe in a signal handler.
std::uint32_t read_python_frames(wire::PythonFrame* frames, std::uint32_t room);

}  // namespace frametap::recorder
