// Stretches of time, each of one thread or process, for finding those that an event overlaps.
#pragma once

#include <algorithm>
#include <vector>

#include "base/time.h"

namespace frametap::inline analysis {

struct Interval {
  Nanoseconds begin{};
  Nanoseconds end{};
  [[nodiscard]] Nanoseconds length() const { return end - begin; }
  [[nodiscard]] Nanoseconds within(Interval other) const {
    return std::max(Nanoseconds{}, std::min(end, other.end) - std::max(begin, other.begin));
  }
};

/// A window has `begin` and `end`. Those of one key may overlap, and are then put in different layers.
template <class Window>
class Windows {
 public:
  /// Its windows are in order, and do not overlap.
  struct Layer {
    std::vector<Window> windows;
    std::size_t last_found = 0;

    /// Most events lie near the one before.
    std::size_t first_ending_after(Nanoseconds time) {
      if ((last_found == windows.size() || windows[last_found].end > time) &&
          (last_found == 0 || windows[last_found - 1].end <= time))
        return last_found;
      return last_found = std::ranges::upper_bound(windows, time, {}, &Window::end) - windows.begin();
    }
  };

  void add(std::size_t key, const Window& window) {
    if (key >= keys_.size()) keys_.resize(key + 1);
    if (keys_[key].empty()) keys_[key].emplace_back();
    if (window.end > window.begin) keys_[key].front().windows.push_back(window);
  }

  /// After the last window has been added.
  void seal() {
    for (std::vector<Layer>& layers : keys_) {
      if (layers.empty()) continue;
      std::vector<Window> all = std::move(layers.front().windows);
      layers.clear();
      std::sort(all.begin(), all.end(), [](const Window& a, const Window& b) { return a.begin < b.begin; });
      for (const Window& window : all) {
        std::size_t at = 0;
        while (at < layers.size() && layers[at].windows.back().end > window.begin) ++at;
        if (at == layers.size()) layers.emplace_back();
        layers[at].windows.push_back(window);
      }
    }
  }

  std::vector<Layer>& layers_of(std::size_t key) { return key < keys_.size() ? keys_[key] : none_; }

  template <class Visit>
  void for_overlapping(std::size_t key, Nanoseconds start, Nanoseconds end, Visit visit) {
    for (Layer& layer : layers_of(key)) {
      for (std::size_t at = layer.first_ending_after(start);
           at < layer.windows.size() && layer.windows[at].begin < end;)
        visit(layer.windows[at++]);
    }
  }

 private:
  std::vector<std::vector<Layer>> keys_;
  std::vector<Layer> none_;
};

}  // namespace frametap::inline analysis
