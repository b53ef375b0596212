#include "recorder/vulkan/dispatch.h"

#include "recorder/core/heap.h"

namespace frametap::recorder::vulkan {

constinit Dispatch first_device{};
constinit Dispatch first_instance{};

Dispatch* find_dispatch(Word handle) {
  if (handle == 0) return nullptr;
  Dispatch* device = find_in(first_device, key_of(handle));
  return device != nullptr ? device : find_in(first_instance, key_of(handle));
}

Dispatch* reserve_dispatch(Dispatch& first) {
  constexpr Word reserved = 1;
  for (Dispatch* dispatch = &first;; dispatch = dispatch->following.load()) {
    if (Word none = 0; dispatch->key.compare_exchange_strong(none, reserved)) return dispatch;
    if (dispatch->following.load() != nullptr) continue;
    auto* fresh = create<Dispatch>();
    if (fresh == nullptr) return nullptr;
    if (Dispatch* none = nullptr; !dispatch->following.compare_exchange_strong(none, fresh)) destroy(fresh);
  }
}

}  // namespace frametap::recorder::vulkan
