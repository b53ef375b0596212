// Memory for the Vulkan layer and for OpenCL. Unlike the rest of the recorder they may use malloc, since they run only
// where a driver does too.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace frametap::recorder {

/// Null if there is no memory.
template <class T, class... Arguments>
T* create(Arguments&&... arguments) {
  void* memory = std::aligned_alloc(alignof(T), sizeof(T));
  return memory != nullptr ? new (memory) T{std::forward<Arguments>(arguments)...} : nullptr;
}

template <class T>
void destroy(T* object) {
  if (object != nullptr) object->~T();
  std::free(object);
}

/// A vector that goes on without an item for which there is no memory, and remembers that it did.
template <class T>
class List {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  List() = default;
  ~List() { std::free(items_); }
  List(const List&) = delete;
  List& operator=(const List&) = delete;

  bool push(const T& item) {
    if (!reserve(size_ + 1)) return false;
    items_[size_++] = item;
    return true;
  }
  /// New items are left unset.
  bool resize(std::uint32_t size) {
    if (!reserve(size)) return false;
    size_ = size;
    return true;
  }
  bool reserve(std::uint32_t size) { return size <= capacity_ || grow(size); }
  void drop_first(std::uint32_t count) {
    for (std::uint32_t i = count; i < size_; ++i) items_[i - count] = items_[i];
    size_ -= count;
  }
  T pop() { return items_[--size_]; }
  void clear() {
    size_ = 0;
    has_failed_ = false;
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] T* begin() const { return items_; }
  [[nodiscard]] T* end() const { return items_ + size_; }
  [[nodiscard]] T& back() const { return items_[size_ - 1]; }
  T& operator[](std::uint32_t index) const { return items_[index]; }

 private:
  [[gnu::cold]] bool grow(std::uint32_t size) {
    const std::size_t capacity = std::size_t{size} + size / 2 + 4;
    void* items = capacity <= UINT32_MAX ? std::realloc(items_, capacity * sizeof(T[1])) : nullptr;
    has_failed_ = has_failed_ || items == nullptr;
    if (items == nullptr) return false;
    items_ = static_cast<T*>(items);
    capacity_ = static_cast<std::uint32_t>(capacity);
    return true;
  }

  T* items_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
  bool has_failed_ = false;
};

}  // namespace frametap::recorder
