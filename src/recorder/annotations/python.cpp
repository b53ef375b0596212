// Makes each Python function a zone, or finds the one that is the frame marker, through the interpreter's hook for
// evaluating a frame (PEP 523). That one hook serves every thread, however it was started, and leaves sys.setprofile
// and sys.settrace to the app.
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "recorder/annotations/python_api.h"
#include "recorder/annotations/python_marker.h"
#include "recorder/annotations/ranges.h"
#include "recorder/core/abi.h"
#include "recorder/core/frame_end.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/loader/modules.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/stacks/interpreter.h"

namespace frametap::recorder {

constinit Python python{};

namespace {

constinit std::atomic<int> threads_too_deep{0};
constinit thread_local std::uint32_t depth = 0;
constinit thread_local Word stack_end = 0;  ///< Its lowest address.
constinit thread_local Word lowest_hooked_frame = 0;

/// From 3.11 on, a call between Python functions takes no room on the C stack, unless there is a hook. So the hook
/// steps aside for a recursion that goes deeper than this, or takes a quarter of the stack that was left.
constexpr std::uint32_t deepest = 200;

[[gnu::noinline]] void measure_stack(Word frame) {
  if (stack_end == 0) {
    const OwnWork work;
    void* end = nullptr;
    if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
      std::size_t size = 0;
      pthread_attr_getstack(&attributes, &end, &size);
      pthread_attr_destroy(&attributes);
    }
    stack_end = reinterpret_cast<Word>(end) | 1;
  }
  // A fiber's stack may be anywhere.
  lowest_hooked_frame = frame > stack_end ? frame - (frame - stack_end) / 4 : 0;
}

bool is_hook_needed() { return recording.settings.profile_python != 0 || marker_needs_hook(); }

/// Returns the code's word of code_bits, given what is known of it already.
[[gnu::noinline]] Word examine_code(Object* code, Word bits) {
  // A generator may be resumed with an exception in flight. Restoring it also clears any of ours.
  Object* error[3];
  python.fetch_error(&error[0], &error[1], &error[2]);
  Object* parts[] = {python.get_attribute(code, python.minor_version >= 11 ? "co_qualname" : "co_name"),
                     python.get_attribute(code, "co_filename"), python.get_attribute(code, "co_firstlineno")};
  const auto text = [](Object* string) {
    const char* bytes = string != nullptr ? python.as_utf8(string) : nullptr;
    return bytes != nullptr ? bytes : "?";
  };
  bits |= code_bits::is_examined | marker_bits_of(code, text(parts[0]), text(parts[1]));
  if (recording.settings.profile_python != 0 || (bits & code_bits::is_marker) != 0) {
    const int line = parts[2] != nullptr ? static_cast<int>(python.as_long(parts[2])) : 0;
    const Token name = name_in_file(wire::Annotation::zone, text(parts[0]), text(parts[1]), line, true);
    bits |= (name & ~token::ends_frame) | ((name & token::ends_frame) != 0 ? code_bits::is_marker : 0);
  }
  python.set_extra(code, python.extra_index, reinterpret_cast<void*>(bits));
  for (Object* part : parts) python.release(part);
  python.restore_error(error[0], error[1], error[2]);
  return bits;
}

[[gnu::always_inline]] inline Word bits_of_frame(Word frame) {
  // In each of 3.8 to 3.11, the code is a frame's fifth word.
  Object* code = python.code_of_frame != nullptr ? python.code_of_frame(frame) : reinterpret_cast<Object**>(frame)[4];
  void* known = nullptr;
  python.get_extra(code, python.extra_index, &known);
  auto bits = reinterpret_cast<Word>(known);
  if ((bits & code_bits::is_examined) == 0) bits = examine_code(code, bits);
  if (python.code_of_frame != nullptr) python.release(code);
  return bits;
}

Object* evaluate(Word first, Word second, Word third);

[[gnu::noinline]] Object* evaluate_without_hook(Word first, Word second, Word third) {
  // Another tool's hook may be calling this one.
  const bool is_ours = python.get_evaluate(python.interpreter) == evaluate;
  if (is_ours) python.set_evaluate(python.interpreter, python.evaluate);
  store_text(wire::Topic::python_too_deep, {});
  ++threads_too_deep;
  Object* result = python.evaluate(first, second, third);
  --threads_too_deep;
  if (is_ours && is_hook_needed() && python.get_evaluate(python.interpreter) == python.evaluate)
    python.set_evaluate(python.interpreter, evaluate);
  return result;
}

/// The hook slows every call between Python functions, so it goes as soon as it can.
void remove_hook_if_idle() {
  if (!is_hook_needed() && python.set_evaluate != nullptr && python.get_evaluate(python.interpreter) == evaluate)
    python.set_evaluate(python.interpreter, python.evaluate);
}

[[gnu::always_inline]] inline Object* run_frame(Word first, Word second, Word third) {
  // Not counted up and down, since greenlets switch stacks in between.
  const std::uint32_t outer = depth++;
  const auto frame = reinterpret_cast<Word>(__builtin_frame_address(0));
  if (outer == 0) measure_stack(frame);
  const bool is_too_deep = outer >= deepest || (frame < lowest_hooked_frame && frame > stack_end);
  Object* result = is_too_deep && python.minor_version >= 11 ? evaluate_without_hook(first, second, third)
                                                             : python.evaluate(first, second, third);
  depth = outer;
  return result;
}

[[gnu::noinline]] Object* run_marker(Token name, Word first, Word second, Word third) {
  const MarkerCall call(name, recording.settings.profile_python != 0);
  Object* result = run_frame(first, second, third);
  call.end();
  return result;
}

Object* evaluate(Word first, Word second, Word third) {
  const Word bits = bits_of_frame(python.minor_version > 8 ? second : first);
  const auto name = static_cast<Token>(bits);
  if ((bits & code_bits::is_marker) != 0) return run_marker(name, first, second, third);
  const bool is_zone = recording.settings.profile_python != 0;
  const wire::Ticks start = is_zone ? begin_range(name) : 0;
  Object* result = run_frame(first, second, third);
  if (is_zone) store_range(name, start, now());
  const bool has_imported = (bits & code_bits::imports) != 0 && result != nullptr;
  if (has_imported) look_for_marker_in(result);
  if (has_imported || (!is_zone && marker_is_annotated.load(std::memory_order_relaxed))) remove_hook_if_idle();
  return result;
}

/// 3.8 has the hook, among the first words of the interpreter, but no function to set it.
Evaluate** hook_of_3_8() {
  auto** word = static_cast<Evaluate**>(python.interpreter);
  for (Evaluate** end = word + 128; word != end; ++word) {
    if (*word == python.evaluate || *word == evaluate) return word;
  }
  return nullptr;
}

bool is_hook_free() {
  const bool is_default = python.get_evaluate != nullptr
                              ? python.get_evaluate(python.interpreter) == python.evaluate
                              : hook_of_3_8() != nullptr && *hook_of_3_8() == python.evaluate;
  return is_default && threads_too_deep == 0;
}

/// With the interpreter's lock.
void set_hook(const Module& module) {
  python.extra_index = python.request_extra(nullptr);
  if (python.extra_index < 0) return;
  if (python.set_evaluate != nullptr) {
    python.set_evaluate(python.interpreter, evaluate);
  } else if (Evaluate** hook = hook_of_3_8()) {
    *hook = evaluate;
  }
  if (recording.settings.profile_python != 0) store_text(wire::Topic::python_profiled, {});
  start_marker_search(module);
  remove_hook_if_idle();
}

/// Its library may have been unloaded.
bool is_running() {
  const Module module = module_with_code_at(reinterpret_cast<void*>(python.evaluate));
  return module.exists() && module.definition("_PyEval_EvalFrameDefault") == python.evaluate &&
         python.main_interpreter() != nullptr;
}

void attach(const Module& module) {
  if (python.evaluate == nullptr || module.definition("_PyEval_EvalFrameDefault") != python.evaluate) {
    Python found{};
    const char* version = found.find_in(module) ? after_prefix(found.get_version(), "3.") : nullptr;
    for (; version != nullptr && *version >= '0' && *version <= '9'; ++version)
      found.minor_version = found.minor_version * 10 + (*version - '0');
    if (found.minor_version < 8 || (found.minor_version >= 12 && found.code_of_frame == nullptr)) return;
    if (python.evaluate != nullptr && is_running())
      return store_text(wire::Topic::second_python, {found.get_version()});
    python = found;
  }
  if (python.main_interpreter() == nullptr || python.own_thread() == nullptr) return;
  python.interpreter = python.main_interpreter();
  // Asked before the lock is taken, since on 3.8 a subinterpreter would wait for itself.
  if (!is_hook_free()) return;
  const int lock = python.take_lock();
  if (is_hook_free()) set_hook(module);
  python.release_lock(lock);
}

}  // namespace

/// Every interpreter asks this of its standard streams as it starts, however it was loaded or configured.
FRAMETAP_EXPORT int frametap_isatty(int descriptor) asm("isatty");
int frametap_isatty(int descriptor) {
  static constinit NextSymbol next{"isatty"};
  if (descriptor <= STDERR_FILENO && recording_is_on()) {
    const int saved = errno;
    const Module caller = module_with_code_at(__builtin_return_address(0));
    if (caller.exists() && recording.settings.sample_period != 0) look_for_interpreter(caller);
    if (caller.exists() && is_hook_needed()) attach(caller);
    errno = saved;
  }
  return next.as<int(int)>()(descriptor);
}

}  // namespace frametap::recorder
