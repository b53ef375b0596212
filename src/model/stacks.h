// Stack samples, and the tables that say what code they were in.
//
// A sample names a node in a tree of callers, a node names an address in a module, and an address has a name for each
// function that is inlined there. Those tables describe code rather than events, so they have no time and no thread. A
// file that is cut short may lack the rows that an id refers to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/columns.h"

namespace frametap::inline model {

struct StackSample {
  static constexpr TableInfo table{
      17, "samples",
      "time_ns, weight_ns, kind, call, function, module, location, stack, stack_id, frame, pid, tid, thread"};

  enum class Kind : std::uint8_t {
    cpu,          ///< The thread was running.
    call,         ///< It made a slow call, which began at `time`.
    blocked,      ///< It was seen to be blocked.
    page_faults,  ///< It was faulting pages in, where the kernel's own time cannot be sampled.
  };

  ThreadId thread{};
  Nanoseconds time{};
  Nanoseconds weight{};  ///< How much of the thread's time it stands for.
  StackId stack = no_stack;
  Kind kind = Kind::cpu;
  NameId call = no_name;
  Nanoseconds duration{};  ///< Of a slow call. Its weight is more if it stands for shorter calls before it too.

  static void columns(auto& row, auto& column) {
    column("thread", row.thread), column("time_ns", row.time, timestamp), column("weight_ns", row.weight);
    column("stack", row.stack), column("kind", row.kind), column("call", row.call), column("", row.duration);
  }
  [[nodiscard]] Span anchor() const { return {time, {}, no_name, thread}; }
  [[nodiscard]] bool is_sound() const { return kind <= Kind::page_faults && weight < std::chrono::days(30); }
};

constexpr std::string_view name_of(StackSample::Kind kind) {
  constexpr std::string_view names[] = {"cpu", "call", "blocked", "page_faults"};
  return names[static_cast<std::size_t>(kind)];
}

/// Its id is its place in the table. Its caller has a lower one.
struct StackNode {
  static constexpr TableInfo table{18, ""};
  /// The collector remembers so many. Beyond that it writes known stacks again under new ids, so that its memory stays
  /// flat, and a flight recording can drop the earlier ones.
  static constexpr std::size_t most_remembered = 250'000;

  StackId caller = no_stack;
  AddressId address = no_address;  ///< With none, the stack is cut here: some callers are missing.

  static void columns(auto& row, auto& column) { column("", row.caller), column("", row.address); }
};

/// Its id is its place in the table.
struct CodeAddress {
  static constexpr TableInfo table{19, ""};

  ModuleId module{};
  std::uint64_t offset = 0;          ///< As the module's own tables count. For a caller, it lies within the call.
  std::uint64_t function_start = 0;  ///< As the unwind table has it, or else the same.

  static void columns(auto& row, auto& column) {
    column("", row.module), column("", row.offset);
    column("", row.function_start, {.base = static_cast<std::int64_t>(row.offset)});
  }
};

/// A row for an id that has one already replaces that.
struct CodeModule {
  static constexpr TableInfo table{20, ""};

  enum class Kind : std::uint8_t { file, generated, python };

  ModuleId id{};
  Kind kind = Kind::file;
  std::string path;
  std::string build_id;       ///< In hexadecimal.
  std::string debug_package;  ///< The distribution's package that has its symbols, if it lacks them.

  static void columns(auto& row, auto& column) {
    column("", row.id), column("", row.kind), column("", row.path), column("", row.build_id);
    column("", row.debug_package);
  }
};

inline constexpr char python_module[] = "Python";

/// What a function with no symbol is called: the module's file name, and where the function starts.
std::string unnamed_function(const CodeModule& module, std::uint64_t start);

/// The rows of an address follow each other, outermost first. A later set replaces an earlier one.
struct CodeName {
  static constexpr TableInfo table{21, ""};

  AddressId address{};
  bool is_inlined = false;  ///< Into the row before.
  std::string function;
  std::string file;
  std::uint32_t line = 0;  ///< 0 if it is not known.

  static void columns(auto& row, auto& column) {
    column("", row.address), column("", row.is_inlined), column("", row.function), column("", row.file);
    column("", row.line);
  }
};

}  // namespace frametap::inline model
