// The stacks of a capture, as functions and lines.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/stacks/owners.h"
#include "model/spans.h"

namespace frametap::inline analysis {

enum class FunctionId : std::uint32_t {};

struct Function {
  std::string name;
  std::string module;  ///< Its file name.
  std::string file;    ///< Of its source. Empty if it is not known.
  Owner owner = Owner::system;
  bool is_named = false;      ///< If not, it is known by its module and offset.
  std::string debug_package;  ///< That which would name it.
  bool is_of_driver = false;
  bool only_waits = false;  ///< A thread that runs in it is spinning.
};

struct StackFrame {
  FunctionId function{};
  std::uint32_t line = 0;

  auto operator<=>(const StackFrame&) const = default;
};

class CallStacks {
 public:
  /// Stands where callers are or may be missing.
  static constexpr FunctionId cut{0};

  explicit CallStacks(const CaptureReader& reader);

  /// Outermost first, and never empty. `call` is the recorded call that the thread was in, which becomes the last
  /// frame.
  [[nodiscard]] std::vector<StackFrame> frames_of(StackId stack, NameId call = no_name) const;

  /// The frame that the stack's time counts for: the innermost of the app's own, or else of a library.
  [[nodiscard]] std::size_t own_frame(std::span<const StackFrame> frames) const;

  enum class Activity { code, driver, spin };
  [[nodiscard]] Activity activity_in(StackId stack) const;
  /// Where a thread makes a call: the same frame, or if that has no name, the nearest caller in its module that has
  /// one.
  [[nodiscard]] StackFrame call_site(StackId stack) const;

  [[nodiscard]] const Function& operator[](FunctionId id) const { return functions_[id]; }
  [[nodiscard]] std::size_t function_count() const { return functions_.size(); }

  /// As "nav.cpp:88". Empty if it is not known.
  [[nodiscard]] std::string location_of(StackFrame frame) const;
  /// As "rebuild_navmesh (nav.cpp:88)", or with the module if there is no line.
  [[nodiscard]] std::string describe(StackFrame frame) const;
  /// The names, with semicolons between.
  [[nodiscard]] std::string folded(std::span<const StackFrame> frames) const;
  /// Names that hold in another build too, where a function's offset does not. Functions with no name go by their
  /// module, and several in a row count as one.
  [[nodiscard]] std::vector<std::string> portable_names(std::span<const StackFrame> frames) const;

 private:
  void read_addresses(const CaptureReader& reader);

  std::vector<StackNode> nodes_;
  ById<FunctionId, Function> functions_;
  ById<AddressId, std::vector<StackFrame>> frames_;
  std::map<NameId, FunctionId> calls_;
};

}  // namespace frametap::inline analysis
