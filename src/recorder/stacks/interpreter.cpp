#include "recorder/stacks/interpreter.h"

#include <pthread.h>

#include "recorder/core/memory.h"
#include "recorder/core/recording.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "wire/stacks.h"

namespace frametap::recorder {
namespace {

using OwnThreadState = Word();

constinit std::atomic<OwnThreadState*> own_thread_state{nullptr};
constinit std::atomic<int> unloads_in_progress{0};
constinit const wire::PythonLayout* layout = nullptr;
constinit Word code_type = 0, evaluator = 0;

/// A page that was readable a moment ago still is: only the thread that holds the GIL frees Python's memory, and a
/// thread's frames can be in disorder only while it holds it itself.
struct OwnMemory {
  Word last_page = 0;

  bool operator()(Word address, void* to, std::size_t size) {
    const Word page = (address + size - 1) / 4096;
    if ((page != last_page || address / 4096 != page || page == 0) && !are_readable(address, size)) return false;
    last_page = page;
    copy_bytes(to, reinterpret_cast<const void*>(address), size);
    return true;
  }
};

}  // namespace

void look_for_interpreter(const Module& module) {
  auto* state_of_thread = reinterpret_cast<OwnThreadState*>(module.definition("PyGILState_GetThisThreadState"));
  auto* get_version = reinterpret_cast<const char* (*)()>(module.definition("Py_GetVersion"));
  const void* type = variable_in_use(module, "PyCode_Type");
  if (state_of_thread == nullptr || get_version == nullptr || type == nullptr || state_of_thread() == 0) return;
  if (own_thread_state.load() != nullptr && own_thread_state.load() != state_of_thread) return;

  const char* version = get_version();
  std::uint64_t minor = 0;
  for (const char* digit = after_prefix(version, "3."); digit != nullptr && *digit >= '0' && *digit <= '9'; ++digit)
    minor = minor * 10 + static_cast<std::uint64_t>(*digit - '0');
  const wire::PythonLayout* found = wire::python_layout(minor);
  // Builds without the GIL lay their objects out otherwise.
  if (found == nullptr || module.definition("_Py_DecRefShared") != nullptr ||
      peek(state_of_thread() + found->thread_id) != pthread_self())
    return store_text(wire::Topic::python_without_stacks, {version});
  layout = found;
  evaluator = reinterpret_cast<Word>(module.definition("_PyEval_EvalFrameDefault"));
  code_type = reinterpret_cast<Word>(type);
  own_thread_state = state_of_thread;
  announce_interpreter();
}

void announce_interpreter() {
  OwnThreadState* state = own_thread_state.load();
  if (state != nullptr && state() != 0)
    store_note(now(), wire::PythonNote{layout->minor_version, state(), code_type, evaluator});
}

InterpreterHidden::InterpreterHidden() { ++unloads_in_progress; }

InterpreterHidden::~InterpreterHidden() {
  auto* function = reinterpret_cast<void*>(own_thread_state.load());
  if (function != nullptr && !module_with_code_at(function).exists()) own_thread_state = nullptr;
  --unloads_in_progress;
}

std::uint32_t read_python_frames(wire::PythonFrame* frames, std::uint32_t room) {
  OwnThreadState* state = unloads_in_progress.load() == 0 ? own_thread_state.load() : nullptr;
  const Word address = state != nullptr ? state() : 0;
  OwnMemory read;
  wire::PythonThreadBytes thread;
  if (address == 0 || !read(address, thread.bytes, sizeof thread)) return 0;
  const std::uint32_t count = wire::walk_python_frames(*layout, thread, read, frames, room);
  for (std::uint32_t at = 0; frames != nullptr && at < count; ++at) {
    wire::PythonCodeBytes code;
    frames[at].name = 0;
    if (read(frames[at].code, code.bytes, sizeof code)) frames[at].describe(*layout, code_type, code);
  }
  return count;
}

}  // namespace frametap::recorder
