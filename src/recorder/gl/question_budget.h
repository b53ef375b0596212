// Keeps the reading of results to a small part of the time, on a driver where each answer takes a round trip to the
// driver's own thread. Asking later would save nothing there, so some frames go without queries.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "wire/record.h"

namespace frametap::recorder {

class QuestionBudget {
 public:
  /// A driver that answers within `quick` does so on the app's thread.
  explicit QuestionBudget(wire::Ticks quick) : quick_(quick) {}

  void note_answer(wire::Ticks duration) { recent_[answers_++ % recent_.size()] = duration; }

  /// How long an answer takes if it needs a round trip, and otherwise 0. It is the least of a few, since any one may
  /// have lost its CPU.
  [[nodiscard]] wire::Ticks round_trip() const {
    const wire::Ticks least = std::ranges::min(recent_);
    return least >= quick_ ? least : 0;
  }

  /// For so many questions that will have to be asked.
  void charge(std::uint32_t questions, wire::Ticks time) {
    if (const wire::Ticks each = round_trip())
      paid_until_ = std::max(paid_until_, time) + questions * each * rest_factor;
  }

  /// Whether a frame that begins now may have queries. `slack` lets a few in a row through.
  [[nodiscard]] bool allows_frame(wire::Ticks time, wire::Ticks slack) const { return paid_until_ <= time + slack; }

 private:
  static constexpr wire::Ticks rest_factor = 100;

  wire::Ticks quick_;
  std::array<wire::Ticks, 4> recent_{};
  std::uint32_t answers_ = 0;
  wire::Ticks paid_until_ = 0;
};

}  // namespace frametap::recorder
