// What `frametap check` and its worker say to each other. A message is one JSON object in one packet.
//
// The worker sends {"pid"} at once. It answers {"open"} with {"done": the units of a portion}, and {"run"} with
// {"done": an Observed}, or either with {"unable"} or {"failed"} and a reason. Meanwhile it sends {} now and then.
#pragma once

#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "workloads/stage.h"

namespace frametap::inline check {

/// The worker's end of the socket.
inline constexpr int worker_socket = 3;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RendererChoice, place, has_window, window_gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observed, first_frame, frame_times, laps, tally, own_wait, drivers_wait, round_trip)

inline void send_message(int socket, const nlohmann::json& message) {
  const std::string text = message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  send(socket, text.data(), text.size(), MSG_NOSIGNAL);
}

/// It is no object if the other side has gone.
inline nlohmann::json receive_message(int socket) {
  std::string text(64 << 10, '\0');
  ssize_t size = 0;
  do {
    size = recv(socket, text.data(), text.size(), 0);
  } while (size < 0 && errno == EINTR);
  text.resize(std::max<ssize_t>(size, 0));
  return nlohmann::json::parse(text, nullptr, false);
}

}  // namespace frametap::inline check
