// Each kind of index is a type of its own, so that a name cannot be passed as a thread.
#pragma once

#include <cstdint>
#include <vector>

namespace frametap::inline model {

enum class NameId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};
enum class StreamId : std::uint32_t {};
enum class QueueId : std::uint32_t {};
enum class GpuId : std::uint32_t {};
enum class StackId : std::uint32_t {};
enum class AddressId : std::uint32_t {};
enum class ModuleId : std::uint32_t {};
/// One program in one process: a fork or an exec starts another.
enum class ProcessId : std::uint32_t {};

inline constexpr NameId no_name{UINT32_MAX};
/// For what belongs to no thread that is known.
inline constexpr ThreadId no_thread{UINT32_MAX};
inline constexpr StackId no_stack{UINT32_MAX};
inline constexpr AddressId no_address{UINT32_MAX};
/// Stands for all OpenGL contexts. Each Vulkan device has an id of its own.
inline constexpr QueueId opengl_queue{0};

template <class Id>
constexpr std::uint32_t index_of(Id id) {
  return static_cast<std::uint32_t>(id);
}

/// A vector that only an `Id` can index.
template <class Id, class T>
class ById : private std::vector<T> {
  using Base = std::vector<T>;

 public:
  using Base::Base;
  using Base::begin, Base::end, Base::empty, Base::size;

  typename Base::reference operator[](Id id) { return Base::operator[](index_of(id)); }
  typename Base::const_reference operator[](Id id) const { return Base::operator[](index_of(id)); }

  Id add(T value) {
    Base::push_back(std::move(value));
    return static_cast<Id>(size() - 1);
  }

  [[nodiscard]] std::vector<Id> ids() const {
    std::vector<Id> all(size());
    for (std::uint32_t i = 0; i < all.size(); ++i) all[i] = Id{i};
    return all;
  }
};

}  // namespace frametap::inline model
