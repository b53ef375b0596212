// A queue of fixed size in memory that somebody else provides.
#pragma once

#include <cstdint>

namespace frametap::recorder {

template <class T>
class Ring {
 public:
  Ring() = default;
  /// `capacity` is a power of two.
  Ring(T* places, std::uint32_t capacity) : places_(places), capacity_(capacity) {}

  [[nodiscard]] std::uint32_t size() const { return end_ - begin_; }
  [[nodiscard]] std::uint32_t room() const { return capacity_ - size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  T& operator[](std::uint32_t index) { return places_[(begin_ + index) & (capacity_ - 1)]; }
  T& back() { return (*this)[size() - 1]; }
  void push(const T& value) { places_[end_++ & (capacity_ - 1)] = value; }
  void drop(std::uint32_t count) { begin_ += count; }

  /// Moves what it holds to larger memory.
  void move_to(T* places, std::uint32_t capacity) {
    Ring larger(places, capacity);
    for (std::uint32_t i = 0; i < size(); ++i) larger.push((*this)[i]);
    *this = larger;
  }

 private:
  T* places_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t begin_ = 0;
  std::uint32_t end_ = 0;
};

}  // namespace frametap::recorder
