// Serves the live socket. Requests are taken in at the start of a round and answered at its end, so that an answer has
// all that happened before its request.
#pragma once

#include "collect/source.h"
#include "live/server.h"

namespace frametap::inline collect {

/// It is added after the sources that it answers from.
class LiveRequests final : public Source {
 public:
  LiveRequests(live::Server server, live::Server::Answer answer)
      : server_(std::move(server)), answer_(std::move(answer)) {}

  void watch(std::vector<pollfd>& descriptors) const override { server_ ? server_->watch(descriptors) : void(); }
  void wake() override { server_ ? server_->receive() : void(); }
  void poll(Nanoseconds /*now*/) override { server_ ? server_->answer(answer_) : void(); }
  void finish() override { server_.reset(); }

 private:
  std::optional<live::Server> server_;
  live::Server::Answer answer_;
};

}  // namespace frametap::inline collect
