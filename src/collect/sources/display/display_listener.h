// Talks to the app's X server or compositor about one window, on a thread of its own, since a server may be slow, far
// away or stuck, and the app must never wait for the collector.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "system/x_window.h"
#include "wire/notes.h"

namespace frametap::inline collect {

class DisplayListener {
 public:
  struct News {
    bool has_answered = false;
    std::optional<Nanoseconds> refresh;  ///< 0 if the display has none.
    std::string error;
    std::optional<Nanoseconds> listening_since;  ///< On CLOCK_MONOTONIC.
    std::vector<XWindow::Completion> completions;
    bool has_ended = false;
  };

  DisplayListener(const wire::SurfaceNote& surface, bool wants_presents);
  /// Tells the thread to end, and does not wait for it.
  ~DisplayListener();
  DisplayListener(const DisplayListener&) = delete;
  DisplayListener& operator=(const DisplayListener&) = delete;

  /// Each completion is given once. Waits up to `patience` for the first answer.
  News take_news(Nanoseconds patience);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace frametap::inline collect
