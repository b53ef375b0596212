// Finds out which object a process's address or descriptor stands for, so that waits and wake-ups match across
// processes, and gives it a name. It asks /proc, and so has to be asked while the process lives.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/target.h"
#include "symbols/symbol_tables.h"
#include "system/mappings.h"
#include "wire/waits.h"

namespace frametap::inline collect {

/// The same in every process that has the object.
struct WaitKey {
  std::uint64_t space = 0;  ///< A process or a file.
  std::uint64_t id = 0;
  wire::Waitable::Kind kind = wire::Waitable::Kind::none;
  bool for_room = false;
  auto operator<=>(const WaitKey&) const = default;
};

class Waitables {
 public:
  struct Awaited {
    WaitKey key;
    NameId name = no_name;
    bool is_gil = false;
  };

  explicit Waitables(Target& target) : target_(target) {}

  WaitKey key_of(const Thread& thread, wire::Waitable object);
  /// For epoll, it is the descriptor that has `data`.
  Awaited describe(const Thread& thread, wire::Waitable object, std::uint64_t data);
  /// The key under which those who can end a wait for this one note it. For a socket, that is its peer's.
  [[nodiscard]] WaitKey wakers_of(WaitKey key) const;
  void add_socket_pair(std::uint64_t first, std::uint64_t second);
  void forget(ProcessId process) { processes_.erase(process); }

 private:
  /// Something that is read from /proc again if it is old or lacks an entry, but takes a twentieth of the time at most.
  template <class T>
  struct Reading {
    T value;
    Nanoseconds time = Nanoseconds::min() / 2;
    Nanoseconds cost{};
  };
  using DescriptorKey = std::pair<std::int32_t, std::uint16_t>;
  struct Process {
    Reading<std::vector<MappedRange>> ranges;
    std::map<std::pair<std::uint64_t, wire::Waitable::Kind>, std::pair<NameId, bool>> names;  ///< And if it is the GIL.
    std::map<DescriptorKey, std::optional<std::int64_t>> eventfds;
    Reading<std::map<std::uint64_t, std::uint64_t>> tcp;
    std::map<DescriptorKey, NameId> devices;
    std::map<DescriptorKey, Reading<std::map<std::uint64_t, wire::Waitable>>> epolls;
  };
  struct Socket {
    std::uint64_t peer = 0;
    std::string address;
    int tries = 0;
  };

  template <class T, class Has, class Read>
  void refresh(Reading<T>& reading, Has has, Read read);
  const MappedRange* range_at(const Thread& thread, std::uint64_t address);
  std::string variable_at(const Thread& thread, std::uint64_t address);
  std::pair<NameId, bool> name_in_memory(const Thread& thread, wire::Waitable object);
  NameId name_of_descriptor(const Thread& thread, wire::Waitable object);
  NameId numbered_name(const char* noun, const std::string& number);

  Target& target_;
  std::map<ProcessId, Process> processes_;
  std::map<std::uint64_t, Socket> sockets_;
  std::map<std::pair<std::string, std::uint64_t>, std::optional<symbols::Variables>> variables_;
  std::unordered_map<std::string, NameId> numbered_;
};

}  // namespace frametap::inline collect
