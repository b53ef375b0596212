// Another client's X window: the refresh rate of its monitor, and the Present events for its frames.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

struct xcb_connection_t;

namespace frametap::inline system {

/// Every method may wait for the X server.
class XWindow {
 public:
  struct Completion {
    std::uint32_t serial;
    Nanoseconds time;  ///< On the server's CLOCK_MONOTONIC.
    std::uint64_t vblanks;
    bool was_skipped;
  };

  struct News {
    std::vector<Completion> completions;
    bool has_moved = false;
    bool is_gone = false;
  };

  /// `authority` is the file with the server's cookie, or empty for the usual one. Throws Error.
  XWindow(const std::string& display, const std::string& authority, std::uint32_t window);

  /// False if the server has no Present extension.
  bool listen_for_presents();

  /// The time between refreshes: 0 if the server says that there are none, and nothing if it does not say.
  std::optional<Nanoseconds> refresh_period();

  News wait_for_news(int milliseconds);

 private:
  std::shared_ptr<xcb_connection_t> connection_;
  std::uint32_t window_;
  std::uint32_t root_ = 0;
  int present_opcode_ = -1;
};

}  // namespace frametap::inline system
