#include "collect/sources/display/display_listener.h"

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "system/wayland_output.h"
#include "wire/clock.h"

namespace frametap::inline collect {

struct DisplayListener::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  News news;
  std::atomic<bool> is_wanted = true;

  template <class Change>
  void publish(Change change) {
    const std::lock_guard lock(mutex);
    change();
    changed.notify_all();
  }

  void set_refresh(std::optional<Nanoseconds> refresh) {
    publish([&] {
      if (refresh) news.refresh = refresh;
      news.has_answered = true;
    });
  }

  /// Ends with the window, since a server that is set to exit with its last client would otherwise wait for us.
  void follow_x_window(const wire::SurfaceNote& surface, bool wants_presents) {
    XWindow window(text_of(surface.display), text_of(surface.authority), surface.x_window);
    if (wants_presents && window.listen_for_presents()) {
      publish([&] { news.listening_since = Nanoseconds(wire::read_monotonic()); });
    }
    set_refresh(window.refresh_period());
    for (XWindow::News latest; is_wanted && !latest.is_gone;) {
      latest = window.wait_for_news(100);
      publish([&] {
        news.completions.insert(news.completions.end(), latest.completions.begin(), latest.completions.end());
      });
      if (latest.has_moved && !latest.is_gone) set_refresh(window.refresh_period());
    }
  }

  void run(const wire::SurfaceNote& surface, bool wants_presents) {
    try {
      if (surface.platform == wire::Platform::x11) {
        follow_x_window(surface, wants_presents);
      } else {
        set_refresh(
            wayland_refresh_period(std::filesystem::path(text_of(surface.authority)) / text_of(surface.display)));
      }
    } catch (const std::exception& error) {
      publish([&] { news.error = error.what(); });
    }
    publish([&] { news.has_answered = news.has_ended = true; });
  }
};

DisplayListener::DisplayListener(const wire::SurfaceNote& surface, bool wants_presents)
    : shared_(std::make_shared<Shared>()) {
  try {
    std::thread([shared = shared_, surface, wants_presents] { shared->run(surface, wants_presents); }).detach();
  } catch (const std::system_error& error) {
    shared_->news = {
        .has_answered = true, .error = std::string("no thread could be started: ") + error.what(), .has_ended = true};
  }
}

DisplayListener::~DisplayListener() { shared_->is_wanted = false; }

DisplayListener::News DisplayListener::take_news(Nanoseconds patience) {
  std::unique_lock lock(shared_->mutex);
  if (patience > Nanoseconds{})
    shared_->changed.wait_for(lock, patience, [this] { return shared_->news.has_answered; });
  News news = shared_->news;
  shared_->news.completions.clear();
  return news;
}

}  // namespace frametap::inline collect
