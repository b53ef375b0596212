// Hands the shared memory's descriptor to each process that presents the token. It never blocks.
#pragma once

#include <poll.h>

#include <deque>
#include <string>
#include <vector>

#include "collect/transport/shared_memory.h"

namespace frametap::inline collect {

class Handover {
 public:
  explicit Handover(const SharedMemory& memory);

  [[nodiscard]] const std::string& socket_name() const { return socket_name_; }
  /// The value of FRAMETAP_CHANNEL.
  [[nodiscard]] std::string channel() const;

  /// Adds the descriptors on which serve() may have work.
  void watch(std::vector<pollfd>& descriptors) const;
  void serve();

 private:
  /// False if the client has not sent its token yet.
  [[nodiscard]] bool answer(const Descriptor& client) const;

  const SharedMemory& memory_;
  std::string socket_name_;
  Descriptor listener_;
  std::deque<Descriptor> clients_;
};

}  // namespace frametap::inline collect
