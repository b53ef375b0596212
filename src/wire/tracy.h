// How a process tells the collector of its Tracy client, and learns when it may end without losing zones.
#pragma once

#include <atomic>
#include <cstdint>

#include "wire/notes.h"

namespace frametap::wire {

struct TracyClient {
  static constexpr NoteType type = NoteType::tracy_client;
  enum class Event : std::uint32_t {
    started,
    listening,
    ending,  ///< The process is about to exit without shutting its clients down.
  };

  Event event;
  // The rest are for `listening`.
  std::uint32_t ticket;
  std::uint32_t port;
  std::uint32_t needs_ipv6;
  std::uint64_t net_namespace;  ///< By inode, or 0.
};

enum class TracyStage : std::uint32_t { connected = 1, drained, over };

/// Each client takes a ticket. A newer one's stage counts as later than any of an older one's.
struct TracyGates {
  static constexpr std::uint32_t count = 256;

  std::atomic<std::uint32_t> last_ticket;
  std::atomic<std::uint32_t> gates[count];

  static constexpr std::uint32_t value_of(std::uint32_t ticket, TracyStage stage) {
    return ticket * 4 + static_cast<std::uint32_t>(stage);
  }

  [[nodiscard]] bool has_reached(std::uint32_t ticket, TracyStage stage) const {
    return gates[ticket % count].load() >= value_of(ticket, stage);
  }
  void reach(std::uint32_t ticket, TracyStage stage) {
    if (!has_reached(ticket, stage)) gates[ticket % count].store(value_of(ticket, stage));
  }
};

}  // namespace frametap::wire
