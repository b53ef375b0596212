#include "recorder/libraries/call.h"

#include <bit>
#include <cerrno>
#include <tuple>

#include "recorder/annotations/ranges.h"
#include "recorder/core/driver_waits.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"

namespace frametap::recorder {
namespace {

using LibraryTarget = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                           Word, double, double);

/// What OpenCL gives where there is no driver. It is an error in the other libraries too.
constexpr auto no_library = static_cast<Word>(-1001);

Word serve(LibraryCall& call) {
  constexpr Word (*servers[])(LibraryCall&) = {serve_cuda,   serve_opencl,  serve_nvvideo, serve_mpi,
                                               serve_openmp, serve_openacc, serve_v4l2};
  return servers[static_cast<std::size_t>(call.function->library)](call);
}

[[gnu::noinline]] Word run_carefully(LibraryCall& call, std::uint32_t index) {
  call.binding = &library_bindings[index];
  if (call.binding->target.load(std::memory_order_acquire) == nullptr) {
    call.function = &library_functions[index];
    if (call.use() == LibraryUse::tool) return serve(call);
    call.binding = &resolve_listed(index, call.caller);
    if (call.target() == nullptr) return no_library;
  }
  call.function = call.binding->function;
  const wire::Library library = call.function->library;
  // OpenMP's waits run the app's tasks. The driver of CUDA looks up functions for its runtime.
  const bool may_nest =
      library == wire::Library::openmp || (library == wire::Library::cuda && call.use() != LibraryUse::none);
  if (!call.binding->is_traced || OwnWork::is_around(call.frame) || (!may_nest && is_inside(library, call.frame)))
    return call.pass_on();
  return serve(call);
}

}  // namespace

FRAMETAP_EXPORT Word FrametapLibraryCall(Word a0, Word a1, Word a2, Word a3, Word a4, Word a5, Word a6, Word a7,
                                         Word a8, Word a9, Word a10, Word a11, Word a12, Word a13, Word a14, Word a15,
                                         double first_real, double second_real, float number) {
  const auto index = std::bit_cast<std::uint32_t>(number);
  const LibraryBinding& binding = library_bindings[index];
  const std::uint64_t tag = binding.hot_tag.load(std::memory_order_acquire);
  if (tag == 0 || !stream.active_call.was_left()) [[unlikely]] {
    LibraryCall call{{a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15},
                     {first_real, second_real},
                     __builtin_return_address(0),
                     FRAMETAP_THIS_FRAME};
    return run_carefully(call, index);
  }
  auto* real = reinterpret_cast<LibraryTarget*>(binding.target.load(std::memory_order_relaxed));
  stream.active_call.enter(FRAMETAP_THIS_FRAME, tag);
  const wire::Ticks start = wire::read_counter();
  const Word result =
      real(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, first_real, second_real);
  const wire::Ticks end = wire::read_counter();
  stream.active_call.leave();
  store_graphics_call(tag, start, end);
  return result;
}

bool is_inside(wire::Library library, Frame frame) {
  const wire::FunctionId outer{stream.active_call.around(frame) - 1};
  return wire::is_of_library(outer) && wire::library_of(outer) == library;
}

void OpenCall::begin(wire::Library library, Token name, Frame frame) {
  function_ = wire::library_function(library, name & token::place);
  ends_frame_ = (name & token::ends_frame) != 0;
  inside_ = stream.active_call.around(frame != above_all_frames ? frame : FRAMETAP_THIS_FRAME);
  outer_ = stream.active_call;
  stream.active_call.enter(frame, wire::tag(wire::Kind::call, function_));
  start_ = now();
}

void OpenCall::abandon() { inside_ != 0 ? void(stream.active_call = outer_) : stream.active_call.leave(); }

void OpenCall::end() {
  end_ = now();
  abandon();
  if (inside_ != 0) {
    store_wide(wire::Kind::wide, static_cast<std::uint32_t>(function_), start_, end_ - start_, inside_);
  } else {
    store_graphics_call(wire::tag(wire::Kind::call, function_), start_, end_);
  }
  if (ends_frame_) end_annotated_frame(end_);
}

Word LibraryCall::pass_on() const {
  auto* real = reinterpret_cast<LibraryTarget*>(target());
  return std::apply([&](auto... words) { return real(words..., reals[0], reals[1]); }, arguments);
}

Word LibraryCall::run() {
  timed.begin(function->library, binding->name, frame);
  const Word result = pass_on();
  timed.end();
  return result;
}

Word LibraryCall::run_plainly() {
  if (binding->name <= token::place && recording.settings.clock == wire::Clock::counter &&
      binding->hot_tag.load(std::memory_order_relaxed) == 0)
    binding->hot_tag.store(wire::tag(wire::Kind::call, wire::library_function(function->library, binding->name)),
                           std::memory_order_release);
  return run();
}

std::uint64_t announce_name(const char* text, std::uint64_t key) {
  static constinit std::atomic<std::uint64_t> announced[4096]{};
  const std::uint64_t id = hash_text(text, key);
  // Each thread announces a name for itself, since the collector reads threads in any order.
  open_stream();
  const std::uint64_t mark = mix(id ^ (std::uint64_t{stream.process} << 32 | stream.slot_index));
  std::atomic<std::uint64_t>& entry = announced[mark % std::size(announced)];
  if (entry.load(std::memory_order_relaxed) == mark) return id;
  entry.store(mark, std::memory_order_relaxed);
  wire::ComputeName note;
  note.id = id;
  const std::size_t length = std::min(length_until(text), sizeof note.text);
  copy_bytes(note.text, text, length);
  store_note(note.type, now(), &note, static_cast<std::uint32_t>(sizeof id + length));
  return id;
}

}  // namespace frametap::recorder
