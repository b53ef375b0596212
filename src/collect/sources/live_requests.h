// Serves the live socket. Requests are taken in at the start of a round and answered at its end, so that an answer has
// all that happened before its request.
#pragma once

#include "collect/source.h"
#include "live/server.h"

namespace frametap::inline collect {

/// It is added after the sources that it answers from.
class LiveRequests final : public Source {
 public:
  LiveRequests(live::Server server, live::Server::Answer answer, live::Server::Save save)
      : server_(std::move(server)), answer_(std::move(answer)), save_(std::move(save)) {}

  void watch(std::vector<pollfd>& descriptors) const override { server_ ? server_->watch(descriptors) : void(); }
  void wake() override { server_ ? server_->receive() : void(); }
  void poll(Nanoseconds /*now*/) override { server_ ? server_->answer(answer_, save_) : void(); }
  void finish() override { server_ && !server_->owes_answer() ? server_.reset() : void(); }
  /// A flight recording has by then written its last file.
  void see_written(bool is_last) override { is_last ? (poll({}), server_.reset()) : void(); }

 private:
  std::optional<live::Server> server_;
  live::Server::Answer answer_;
  live::Server::Save save_;
};

}  // namespace frametap::inline collect
