// A copy of a thread's registers and of the top of its stack, which the collector unwinds.
#pragma once

#include <cstdint>

#include "wire/notes.h"

namespace frametap::wire {

/// By their DWARF numbers.
struct Registers {
#if defined(__x86_64__)
  static constexpr unsigned frame_pointer = 6, stack_pointer = 7, count = 17;
#else
  static constexpr unsigned frame_pointer = 29, stack_pointer = 31, count = 32;
#endif

  std::uint64_t pc = 0;
  std::uint64_t known = 0;  ///< A bit for each.
  std::uint64_t values[count] = {};

  [[nodiscard]] bool has(std::uint64_t number) const { return number < count && (known >> number & 1) != 0; }
  void set(unsigned number, std::uint64_t value) { values[number] = value, known |= std::uint64_t{1} << number; }
  void forget(unsigned number) { known &= ~(std::uint64_t{1} << number); }
};

/// The head has the time of the sample, or the start of the call. The PythonFrames follow it, and then the stack's
/// bytes, from the stack pointer up.
struct StackNote {
  static constexpr NoteType type = NoteType::stack;
  static constexpr std::uint32_t most_bytes = 48 << 10;

  Registers registers;
  Ticks weight;
  Ticks duration;      ///< Of a call.
  std::uint32_t call;  ///< A FunctionId plus 1, or 0 for a timer's sample.
  std::uint32_t python_frames;
  std::uint64_t bytes;  ///< It may be less than the note has room for.
};

/// A Python interpreter runs in this process.
struct PythonNote {
  static constexpr NoteType type = NoteType::python;
  std::uint64_t minor_version;
  std::uint64_t thread_state;  ///< That of any one thread, from which the others' can be reached.
  std::uint64_t code_type;     ///< The address of PyCode_Type.
  std::uint64_t evaluator;     ///< That of _PyEval_EvalFrameDefault.
};

}  // namespace frametap::wire
