// What happens when the recorder is loaded, and when its process forks or loads more libraries.
#include <dlfcn.h>
#include <pthread.h>

#include "recorder/core/process_end.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/modules.h"
#include "recorder/loader/next_symbol.h"
#include "recorder/loader/restored_preload.h"
#include "recorder/loader/tail_jump.h"
#include "recorder/stacks/interpreter.h"
#include "recorder/stacks/timers.h"

namespace frametap::recorder {
namespace {

bool is_vulkan_loader(const char* path) { return after_prefix(base_name(path), "libvulkan.so") != nullptr; }

[[gnu::constructor]] void start() {
  note_startup_modules();
  hide_restored_preload();
  pthread_atfork(hold_walks_before_fork, allow_walks_in_parent, [] {
    allow_walks_in_child();
    forget_parent();
    announce_interpreter();
    restart_timer_in_child();
  });
  open_stream();
  note_process_start();
  start_own_timer();
  if (find_module([](const Module& module) { return is_vulkan_loader(module.path); }).exists())
    store_text(wire::Topic::vulkan_seen, {wire::vulkan_use::loader});
}

}  // namespace

/// A shared AddressSanitizer refuses to start behind a preload. This lets it, even if a script resets ASAN_OPTIONS.
FRAMETAP_EXPORT const char* sanitizer_options() asm("__asan_default_options");
const char* sanitizer_options() { return "verify_asan_link_order=0"; }

FRAMETAP_TAIL_JUMP(vfork) {
  static constinit NextSymbol next{"vfork"};
  prepare_for_vfork();
  return {next.address()};
}

// These two only look at their arguments. The jump keeps the caller's RUNPATH and $ORIGIN in force.
FRAMETAP_TAIL_JUMP(dlopen) {
  note_startup_modules();
  const auto* path = reinterpret_cast<const char*>(arguments[0]);
  if (path == nullptr) return {next_dlopen.address()};
  if ((arguments[1] & RTLD_DEEPBIND) != 0) store_text(wire::Topic::isolated_library, {path});
  if (is_vulkan_loader(path) && stream.active_call.was_left())
    store_text(wire::Topic::vulkan_seen, {wire::vulkan_use::loader});
  return {next_dlopen.address()};
}

FRAMETAP_TAIL_JUMP(dlmopen) {
  static constinit NextSymbol next{"dlmopen"};
  note_startup_modules();
  if (arguments[0] != LM_ID_BASE)
    store_text(wire::Topic::isolated_library, {reinterpret_cast<const char*>(arguments[1])});
  return {next.address()};
}

}  // namespace frametap::recorder
