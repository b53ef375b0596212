// Times a call of one of the other libraries. One wrapper serves them all: it passes on every register and stack word
// that any of their functions takes an argument in.
#pragma once

#include <array>

#include "recorder/core/abi.h"
#include "recorder/core/active_call.h"
#include "recorder/libraries/bindings.h"
#include "wire/library_notes.h"

namespace frametap::recorder {

/// For a call that is begun from a callback, whose own frame lies below those of what the call goes on to do.
inline const Frame above_all_frames = reinterpret_cast<Frame>(UINTPTR_MAX);

/// Whether the code with this frame was called by the library itself, while that serves a call.
bool is_inside(wire::Library library, Frame frame);

/// The timing of one call, which may begin and end in different functions.
class OpenCall {
 public:
  void begin(wire::Library library, Token name, Frame frame);
  /// Stores it.
  void end();
  /// For one that turns out not to be a call.
  void abandon();

  [[nodiscard]] wire::FunctionId function() const { return function_; }
  [[nodiscard]] wire::Ticks start_time() const { return start_; }
  [[nodiscard]] wire::Ticks end_time() const { return end_; }

 private:
  wire::FunctionId function_{};
  std::uint32_t inside_ = 0;
  bool ends_frame_ = false;
  ActiveCall outer_;
  wire::Ticks start_ = 0, end_ = 0;
};

/// A call that needs more than timing. Its arguments may be changed before it is made.
struct LibraryCall {
  static constexpr std::size_t most_words = 16;

  std::array<Word, most_words> arguments;
  double reals[2];
  const void* caller;
  Frame frame;
  const LibraryFunction* function = nullptr;
  LibraryBinding* binding = nullptr;
  OpenCall timed;

  /// Makes the call, and records nothing.
  [[nodiscard]] Word pass_on() const;
  /// Makes the call, and records it.
  Word run();
  /// The same for one that needs only timing, from now on by the shortest way.
  Word run_plainly();

  [[nodiscard]] LibraryUse use() const { return function->use; }
  [[nodiscard]] void* target() const { return binding->target.load(std::memory_order_relaxed); }
  template <class T>
  [[nodiscard]] T* pointer(int place) const {
    return reinterpret_cast<T*>(arguments[static_cast<std::size_t>(place)]);
  }
};

/// Each makes a call of its library, and returns the result to give the app.
Word serve_cuda(LibraryCall& call);
Word serve_opencl(LibraryCall& call);
Word serve_nvvideo(LibraryCall& call);
Word serve_mpi(LibraryCall& call);
Word serve_openmp(LibraryCall& call);
Word serve_openacc(LibraryCall& call);
Word serve_v4l2(LibraryCall& call);

/// Calls a library's function that takes integers and pointers, and returns a status.
template <class... Arguments>
int call_in_library(void* function, Arguments... arguments) {
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

/// Returns the id that the collector knows the name of a kernel by. `key` tells apart names that begin alike.
std::uint64_t announce_name(const char* text, std::uint64_t key);

}  // namespace frametap::recorder
