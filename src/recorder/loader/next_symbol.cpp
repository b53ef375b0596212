#include "recorder/loader/next_symbol.h"

#include <cerrno>

#include "recorder/loader/modules.h"

namespace frametap::recorder {
namespace {

long not_implemented() {
  errno = ENOSYS;
  return -1;
}

}  // namespace

void* NextSymbol::find() {
  void* found = find_after(_DYNAMIC, name_, version_);
  if (found == nullptr) {
    // Before glibc 2.34, the library that has it may have come with a plug-in.
    find_module([&](const Module& module) {
      found = module.is_recorder() ? nullptr : module.definition(name_, version_);
      return found != nullptr;
    });
  }
  if (found == nullptr) return reinterpret_cast<void*>(not_implemented);
  address_.store(found, std::memory_order_relaxed);
  return found;
}

}  // namespace frametap::recorder
