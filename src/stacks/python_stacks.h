// Reads the frames of a process's Python interpreter from outside, and puts them among the native frames.
#pragma once

#include <map>
#include <span>

#include "base/time.h"
#include "stacks/unwinder.h"
#include "wire/python_frames.h"

namespace frametap::stacks {

/// The lines of Python that any process has been seen in.
class PythonLines {
 public:
  Place& place_of(const std::string& function, const std::string& file, std::uint32_t line);

 private:
  Module module_{{.kind = CodeModule::Kind::python, .path = python_module}, std::nullopt};
  std::map<std::tuple<std::string, std::string, std::uint32_t>, Place*> places_;
};

/// The line of an instruction, from a code object's co_linetable. It is 0 if the instruction has none.
std::uint32_t python_line(int minor_version, Bytes table, std::int64_t first_line, std::int64_t instruction);

class PythonStacks {
 public:
  PythonStacks(std::int64_t pid, const wire::PythonLayout& layout, const wire::PythonNote& note, PythonLines& lines)
      : pid_(pid), layout_(layout), note_(note), lines_(lines) {}

  /// A thread's frames, for a sample that was taken `age` ago. If that is long, they are only those that the thread
  /// also had at the look before. `pthread` is 0 if it is not known.
  std::span<const wire::PythonFrame> read(std::int64_t tid, std::uint64_t pthread, Nanoseconds now, Nanoseconds age);

  /// Each native call of the interpreter gives way to the Python frames that it runs. Those that do not fit the native
  /// stack are left out.
  void merge(std::span<const wire::PythonFrame> python, const Place& evaluator, std::uint64_t stack_pointer,
             std::vector<Frame>& frames);
  [[nodiscard]] std::uint64_t evaluator() const { return note_.evaluator; }

  /// Whether this user may not read the process's memory.
  [[nodiscard]] bool was_refused() const { return was_refused_; }

 private:
  struct Code {
    wire::PythonFrame identity;
    std::string function, file;
    std::vector<std::uint8_t> line_table;
    std::unordered_map<std::int64_t, Place*> places;  ///< By instruction.
  };
  struct PythonThread {
    std::uint64_t state = 0;
    Nanoseconds next_search{};
    Nanoseconds looked_at{};
    std::vector<wire::PythonFrame> latest, earlier;
  };

  bool find_state(std::int64_t tid, std::uint64_t pthread, Nanoseconds now, PythonThread& thread,
                  wire::PythonThreadBytes& bytes);
  void describe(std::span<wire::PythonFrame> frames) const;
  Place* place_of(const wire::PythonFrame& frame);
  [[nodiscard]] std::optional<Code> read_code(const wire::PythonFrame& frame) const;
  [[nodiscard]] std::string read_text(std::uint64_t address) const;

  std::int64_t pid_;
  const wire::PythonLayout& layout_;
  wire::PythonNote note_;
  PythonLines& lines_;
  std::unordered_map<std::uint64_t, Code> codes_;
  std::unordered_map<std::int64_t, PythonThread> threads_;
  std::vector<wire::PythonFrame> frames_ = std::vector<wire::PythonFrame>(wire::PythonFrame::most);
  std::vector<Frame> merged_;
  bool was_refused_ = false;
};

}  // namespace frametap::stacks
