#include "recorder/gl/device.h"

#include <atomic>
#include <cerrno>

#include "recorder/core/thread_stream.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {
namespace {

constexpr unsigned gl_renderer = 0x1F01;
constexpr unsigned gl_version = 0x1F02;

/// Only a process's first few contexts are asked, and each only when first made current: it is then neither lost nor
/// between glBegin and glEnd, so glGetString cannot raise a GL error.
bool is_new(Word context) {
  static constinit std::atomic<Word> seen[16]{};
  for (std::atomic<Word>& entry : seen) {
    Word known = 0;
    if (entry.compare_exchange_strong(known, context)) return true;
    if (known == context) return false;
  }
  return false;
}

}  // namespace

void report_device(wire::FunctionId make_current, const void* target, Word context) {
  if (!is_new(context)) return;
  const int saved_errno = errno;
  // Ask the library that made the context. eglGetProcAddress resets eglGetError, but so did the eglMakeCurrent.
  const char* lookup_name = wire::name_of(make_current)[0] == 'e' ? "eglGetProcAddress" : "glXGetProcAddressARB";
  auto* lookup = reinterpret_cast<void* (*)(const char*)>(module_with_code_at(target).definition(lookup_name));
  auto* get_string = lookup != nullptr ? reinterpret_cast<const char* (*)(unsigned)>(lookup("glGetString")) : nullptr;
  const char* renderer = get_string != nullptr ? get_string(gl_renderer) : nullptr;
  if (renderer != nullptr) store_text(wire::Topic::device, {renderer, get_string(gl_version)});
  errno = saved_errno;
}

}  // namespace frametap::recorder
