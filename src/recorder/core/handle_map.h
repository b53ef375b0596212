// What the recorder knows about each of the app's objects of one kind. A look-up takes no lock and writes nothing.
#pragma once

#include <atomic>
#include <cstdint>

#include "recorder/core/abi.h"
#include "recorder/core/heap.h"

namespace frametap::recorder {

/// A place is used again but never freed, so a look-up can pass any while another thread erases it. The app itself
/// keeps the uses of an object apart from its destruction.
template <class T, unsigned BucketBits>
class HandleMap {
 public:
  /// `owner` is the device or the instance. The same handle may stand for objects of two.
  [[nodiscard, gnu::always_inline]] T* find(const void* owner, Word handle) const {
    Place* place = buckets_[bucket_of(handle)].load(std::memory_order_acquire);
    while (place != nullptr && !place->is(owner, handle)) place = place->next;
    return place != nullptr ? &place->value : nullptr;
  }

  /// Null if there is no memory.
  template <class... Arguments>
  T* insert(const void* owner, Word handle, Arguments&&... arguments) {
    Place* place = claim(buckets_[bucket_of(handle)], owner);
    if (place == nullptr) return nullptr;
    new (&place->value) T{std::forward<Arguments>(arguments)...};
    place->handle.store(handle, std::memory_order_release);
    return &place->value;
  }

  void erase(T* value) {
    if (value == nullptr) return;
    auto* place = reinterpret_cast<Place*>(value);
    place->handle.store(0, std::memory_order_relaxed);
    value->~T();
    place->owner.store(nullptr, std::memory_order_release);
  }

  /// For an owner that is being destroyed. `visit` may erase what it is given.
  template <class Visit>
  void for_each(const void* owner, Visit visit) {
    for (const std::atomic<Place*>& bucket : buckets_) {
      for (Place* place = bucket.load(std::memory_order_acquire); place != nullptr; place = place->next) {
        if (place->owner.load(std::memory_order_acquire) == owner) visit(place->value);
      }
    }
  }
  void erase_all(const void* owner) {
    for_each(owner, [this](T& value) { erase(&value); });
  }

 private:
  /// The key has a cache line of its own: other threads' look-ups read it while its value is written.
  struct Place {
    Place() : next(nullptr) {}

    union {
      T value;
    };
    alignas(64) std::atomic<Word> handle = 0;
    std::atomic<const void*> owner = nullptr;  ///< Null if the place is free.
    Place* next;

    [[nodiscard]] bool is(const void* its_owner, Word its_handle) const {
      return handle.load(std::memory_order_acquire) == its_handle && owner.load(std::memory_order_relaxed) == its_owner;
    }
  };

  static Word bucket_of(Word handle) { return handle * 0x9E3779B97F4A7C15 >> (64 - BucketBits); }

  static Place* claim(std::atomic<Place*>& bucket, const void* owner) {
    for (Place* place = bucket.load(); place != nullptr; place = place->next) {
      const void* none = nullptr;
      if (place->owner.load() == nullptr && place->owner.compare_exchange_strong(none, owner)) return place;
    }
    auto* place = create<Place>();
    if (place == nullptr) return nullptr;
    place->owner = owner;
    for (place->next = bucket.load(); !bucket.compare_exchange_weak(place->next, place);) {
    }
    return place;
  }

  std::atomic<Place*> buckets_[1U << BucketBits]{};
};

}  // namespace frametap::recorder
