// A process's latest calls of one API, by their numbers, until the device's work for them has come.
#pragma once

#include <vector>

#include "model/measures.h"

namespace frametap::inline collect {

class Launches {
 public:
  struct Launch {
    Span span{.name = no_name};
    std::uint32_t correlation = 0;
    bool is_in_window = false;
    bool gives_work = false;  ///< Other calls may too, but nothing is missing if they do not.
    bool is_answered = false;
  };

  /// Returns a launch that had to make room before its work came, if any.
  std::optional<Launch> add(const Launch& launch);
  /// Null if it is not known.
  Launch* find(std::uint32_t correlation) {
    Launch& found = place_of(correlation);
    return found.span.name != no_name && found.correlation == correlation ? &found : nullptr;
  }
  /// Those that give work, and have had none.
  [[nodiscard]] std::vector<Launch> unanswered() const;

 private:
  Launch& place_of(std::uint32_t correlation) { return places_[correlation & (places_.size() - 1)]; }
  void grow();

  std::vector<Launch> places_ = std::vector<Launch>(16);
};

}  // namespace frametap::inline collect
